#pragma once

#include <limits>
#include <string>
#include <vector>

#include <weir/core/random.hpp>
#include <weir/table/column_batch.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/nested.hpp>

namespace weir::testing {

/// A type for each way in which values are stored or encoded.
inline std::vector<DataType> types_of_every_shape() {
  return {DataType::boolean(),
          DataType::integer(),
          DataType::bigint(),
          DataType::decimal(30, 4),
          DataType::float64(),
          DataType::string(),
          DataType::array(DataType::string()),
          DataType::map(DataType::integer(), DataType::float64()),
          DataType::row({{"a", DataType::integer()}, {"b", DataType::array(DataType::float64())}})};
}

/// Drawn from few values, many of them extreme, so that equal ones are common.
inline Value random_value(Random& random, const DataType& type) {
  if (random.chance(0.15)) return {};
  if (type.is(TypeKind::boolean)) return Value(random.chance(0.5));
  if (type.is_floating()) {
    using Limits = std::numeric_limits<double>;
    constexpr double doubles[] = {0.0, -0.0, 1.5, -1.5, Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()};
    return Value(doubles[random.below(std::size(doubles))]);
  }
  if (type.is_string()) {
    std::string text(random.chance(0.2) ? random.between(18, 23) + 110 * random.between(0, 1) : 0, 'x');
    for (auto left = random.below(3); left > 0; --left) text += "\0\1a\xff"[random.below(4)];
    return Value(text);
  }
  if (!type.is_nested()) {
    const ExactRange range = range_of(type);
    return Value::exact(random.chance(0.8) ? random.between(-2, 2) : random.chance(0.5) ? range.min : range.max, type);
  }
  std::string packed;
  for (auto left = type.is(TypeKind::row) ? 1 : random.below(3); left > 0; --left) {
    for (const Field& field : type.fields()) append_element(packed, random_value(random, field.type));
  }
  if (type.is(TypeKind::map)) remove_repeated_keys(packed);
  return Value(packed);
}

inline ColumnBatch random_batch(Random& random, const std::vector<DataType>& types, std::size_t size) {
  std::vector<Column> columns = make_columns(types);
  for (Column& column : columns) {
    while (column.size() < size) column.push_value(random_value(random, column.type()));
  }
  return {std::move(columns), size};
}

}  // namespace weir::testing
