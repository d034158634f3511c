#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weir/connectors/formats/word_parsers.hpp>
#include <weir/connectors/tables/datagen/generators.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/nested.hpp>
#include <weir/table/text.hpp>

namespace weir {
namespace {

/// `next(rows, row, random)` gives one value.
template <class T, class Next>
ColumnGenerator each_row(const DataType& type, Next next) {
  return [type, next](const GeneratedRows& rows, Random& shared) {
    Column column(type, rows.count);
    T* values = column.mutable_values<T>().data();
    Random random = shared;  // A local copy stays in a register.
    for (std::size_t row = 0; row < rows.count; ++row) values[row] = static_cast<T>(next(rows, row, random));
    shared = random;
    return column;
  };
}

template <class Next>
ColumnGenerator each_exact_row(const DataType& type, Next next) {
  return type.storage() == Storage::int128 ? each_row<Int128>(type, next) : each_row<std::int64_t>(type, next);
}

Int128 exact_option(const OptionReader& options, std::string_view key, const DataType& type, Int128 fallback) {
  const auto text = options.text(key);
  if (!text) return fallback;
  const auto value = type.is(TypeKind::decimal) ? parse_decimal(*text, type.precision(), type.scale())
                                                : std::optional<Int128>(parse_integer(*text));
  if (!value || !range_of(type).contains(*value)) options.fail_value(key, "a value of type " + type.name());
  return *value;
}

FieldGenerator sequence_generator(const DataType& type, const OptionReader& options) {
  if (!type.is_numeric() && !type.is_string() && !type.is_binary()) {
    options.fail_value("kind", "'random' for a column of type " + type.name());
  }
  const DataType bounds = type.is_integer() ? type : DataType::bigint();
  for (const char* key : {"start", "end"}) static_cast<void>(options.required(key));
  const auto start = static_cast<std::int64_t>(exact_option(options, "start", bounds, 0));
  const auto end = static_cast<std::int64_t>(exact_option(options, "end", bounds, 0));
  if (end < start) options.fail_value("end", "no less than the start");
  const std::uint64_t span = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(start);
  FieldGenerator field{.sequence_length = std::max(span, span + 1)};
  const auto number = [start](const GeneratedRows& rows, std::size_t row, Random& /*random*/) {
    return static_cast<std::int64_t>(start + rows.first + row * rows.step);
  };
  if (type.is_integer()) {
    field.generate = each_row<std::int64_t>(type, number);
  } else if (type.is_floating()) {
    field.generate = each_row<double>(type, [number, is_single = type.is(TypeKind::float32)](auto&... at) {
      return is_single ? static_cast<float>(number(at...)) : static_cast<double>(number(at...));
    });
  } else if (type.is(TypeKind::decimal)) {
    for (const char* key : {"start", "end"}) exact_option(options, key, type, 0);
    field.generate = each_exact_row(
        type, [number, unit = powers_of_ten[type.scale()]](auto&... at) { return number(at...) * unit; });
  } else {
    field.generate = [type, number](const GeneratedRows& rows, Random& random) {
      Column column(type);
      std::array<char, max_scalar_text> text;
      for (std::size_t row = 0; row < rows.count; ++row) {
        const std::int64_t value = number(rows, row, random);
        const auto big_endian = __builtin_bswap64(value);
        column.push_string(type.is_string() ? std::string_view(text.data(), write_integer(text.data(), value))
                                            : std::string_view(reinterpret_cast<const char*>(&big_endian), 8));
      }
      return column;
    };
  }
  return field;
}

ColumnGenerator random_exact(const DataType& type, const OptionReader& options) {
  const DataType bounds = type.is_exact()                      ? type
                          : type.is(TypeKind::interval_months) ? DataType::integer()
                                                               : DataType::bigint();
  const ExactRange range = range_of(bounds);
  const Int128 highest = type.is(TypeKind::interval_months) ? 119'999
                         : type.is_exact()                  ? range.max
                                                            : 99 * millis_per_day;
  const Int128 max = exact_option(options, "max", bounds, highest);
  const Int128 min = exact_option(options, "min", bounds, type.is_integer() || max < 0 ? range.min : 0);
  if (max < min) options.fail_value("max", "no less than the minimum");
  if (type.storage() == Storage::int64) {
    return each_row<std::int64_t>(
        type, [low = static_cast<std::int64_t>(min), high = static_cast<std::int64_t>(max)](
                  auto& /*rows*/, auto /*row*/, Random& random) { return random.between(low, high); });
  }
  return each_row<Int128>(type, [min, span = static_cast<UInt128>(max) - static_cast<UInt128>(min) + 1](
                                    auto& /*rows*/, auto /*row*/, Random& random) {
    const UInt128 high = UInt128{random.next()} << 64;
    return static_cast<UInt128>(min) + (high | random.next()) % span;
  });
}

ColumnGenerator random_floating(const DataType& type, const OptionReader& options) {
  const bool is_single = type.is(TypeKind::float32);
  const double largest = is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const double max = options.number("max").value_or(largest);
  const double min = options.number("min").value_or(max < 0 ? -largest : 0);
  if (!(-largest <= min && min <= max && max <= largest))
    options.fail_value("max", "within the type's range, and no less than the minimum");
  return each_row<double>(type, [=](auto& /*rows*/, auto /*row*/, Random& random) {
    const double share = random.fraction();
    const double value = std::clamp(min * (1 - share) + max * share, min, max);
    return is_single ? static_cast<float>(value) : value;
  });
}

/// Eight hexadecimal digits, from four bits of each byte.
std::uint64_t to_hex_digits(std::uint64_t bits) {
  const std::uint64_t values = bits & (words::each_byte * 15);
  const std::uint64_t letters = ((values + words::each_byte * 6) >> 4) & words::each_byte;
  return values + words::each_byte * '0' + letters * ('a' - '9' - 1);
}

ColumnGenerator random_text(const DataType& type, const OptionReader& options) {
  constexpr std::int64_t longest = 1 << 20;
  const bool is_fixed = type.is(TypeKind::character) || type.is(TypeKind::binary);
  const std::int64_t length =
      options.integer("length", 0).value_or(type.length() == DataType::max_length ? 100 : type.length());
  const bool varies = options.boolean("var-len") && length > 0;
  if (is_fixed ? length != type.length() : length > type.length())
    options.fail_value("length", "within the column's own");
  if (length > longest) options.fail_value("length", fmt::format("at most {}", longest));
  if (is_fixed && varies) options.fail_value("var-len", "'false' for a column of fixed length");
  return [=](const GeneratedRows& rows, Random& shared) {
    Column column(type, rows.count);
    const std::size_t size = rows.count * length;
    char* bytes = column.allocate(size + 16);
    Random random = shared;
    const bool is_text = type.is_string();
    for (std::size_t i = 0; i < size; i += 16) {
      const std::uint64_t bits = random.next();
      const std::array pair{is_text ? to_hex_digits(bits) : bits, is_text ? to_hex_digits(bits >> 4) : random.next()};
      std::memcpy(bytes + i, pair.data(), sizeof pair);
    }
    for (std::string_view& value : column.mutable_values<std::string_view>()) {
      value = {bytes, static_cast<std::size_t>(varies ? random.between(1, length) : length)};
      bytes += length;
    }
    shared = random;
    return column;
  };
}

ColumnGenerator present_time(const DataType& type, const OptionReader& options, const TimeZone& zone) {
  const std::int64_t max_past = type.is_timestamp() ? options.duration("max-past").value_or(Duration(0)).count() : 0;
  return [=](const GeneratedRows& rows, Random& random) {
    const std::int64_t now = type.is(TypeKind::timestamp_ltz) ? rows.now : zone.to_local(rows.now);
    const auto stored = [&](std::int64_t millis) -> Int128 {
      if (type.is(TypeKind::date)) return floor_div(millis, millis_per_day);
      if (type.is_timestamp()) return ticks_of(Moment::of_millis(millis), type.precision());
      return ticks_of(Moment::of_millis(floor_mod(millis, millis_per_day)), std::min(type.precision(), 3));
    };
    if (max_past == 0) return Column::constant(type, Value::exact(stored(now), type), rows.count);
    return each_exact_row(type, [&](auto& /*rows*/, auto /*row*/, Random& dice) {
      return stored(now - dice.between(0, max_past));
    })(rows, random);
  };
}

ColumnGenerator random_nested(const DataType& type, const OptionReader& options, const TimeZone& zone) {
  constexpr std::int64_t longest = 10'000;
  const bool is_row = type.is(TypeKind::row);
  const bool is_multiset = type.is(TypeKind::multiset);
  const std::int64_t length = is_row ? 1 : options.integer("length", 0).value_or(3);
  if (length > longest) options.fail_value("length", fmt::format("at most {}", longest));
  std::vector<ColumnGenerator> parts;
  for (const Field& field : type.fields()) {
    const std::string name = is_row                    ? field.name
                             : !type.is(TypeKind::map) ? "element"
                             : parts.empty()           ? "key"
                                                       : "value";
    if (is_multiset && !parts.empty()) {
      parts.push_back(each_row<std::int64_t>(field.type, [](auto&...) { return 1; }));
    } else {
      parts.push_back(make_field_generator(field.type, options.within(name), zone).generate);
    }
  }
  return [=](const GeneratedRows& rows, Random& random) {
    std::vector<Column> elements;
    elements.reserve(parts.size());
    for (const ColumnGenerator& part : parts) {
      elements.push_back(part({rows.first * length, rows.step, rows.count * length, rows.now}, random));
    }
    Column column(type);
    std::string packed;
    for (std::size_t row = 0; row < rows.count; ++row) {
      packed.clear();
      for (std::size_t i = row * length; i < (row + 1) * length; ++i) {
        for (const Column& element : elements) append_element(packed, element.at(i));
      }
      if (!is_row && !type.is(TypeKind::array)) remove_repeated_keys(packed);
      column.push_string(packed);
    }
    return column;
  };
}

ColumnGenerator random_generator(const DataType& type, const OptionReader& options, const TimeZone& zone) {
  if (type.is_exact() || type.is_interval()) return random_exact(type, options);
  if (type.is_floating()) return random_floating(type, options);
  if (type.is_string() || type.is_binary()) return random_text(type, options);
  if (type.is_datetime()) return present_time(type, options, zone);
  if (type.is_nested()) return random_nested(type, options, zone);
  return each_row<bool>(type, [](auto& /*rows*/, auto /*row*/, Random& random) { return random.next() >> 63; });
}

}  // namespace

FieldGenerator make_field_generator(const DataType& type, const OptionReader& options, const TimeZone& zone) {
  if (options.choice("kind", {"random", "sequence"}) == "sequence") return sequence_generator(type, options);
  ColumnGenerator values = random_generator(type, options, zone);
  const double null_rate = options.number("null-rate").value_or(0);
  if (!(null_rate >= 0 && null_rate <= 1)) options.fail_value("null-rate", "from 0 to 1");
  if (null_rate == 0) return {std::move(values)};
  if (!type.nullable()) options.fail_value("null-rate", "0 for a column that is NOT NULL");
  return {[values = std::move(values), null_rate](const GeneratedRows& rows, Random& random) {
    Column column = values(rows, random);
    for (std::size_t row = 0; row < rows.count; ++row) {
      if (random.chance(null_rate)) column.set_null(row);
    }
    return column;
  }};
}

}  // namespace weir
