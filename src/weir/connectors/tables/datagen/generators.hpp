#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include <weir/connectors/formats/option_reader.hpp>
#include <weir/core/random.hpp>
#include <weir/table/column.hpp>
#include <weir/table/time_zone.hpp>

namespace weir {

/// The rows to make. They are numbered from 0 over the whole table.
struct GeneratedRows {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::size_t count = 0;
  Timestamp now = 0;
};

/// Any thread may call it.
using ColumnGenerator = std::function<Column(const GeneratedRows& rows, Random& random)>;

struct FieldGenerator {
  ColumnGenerator generate;
  std::optional<std::uint64_t> sequence_length;
};

/// `options` are those under the field's own name.
[[nodiscard]] FieldGenerator make_field_generator(const DataType& type, const OptionReader& options,
                                                  const TimeZone& zone);

}  // namespace weir
