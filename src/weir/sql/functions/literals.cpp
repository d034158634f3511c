#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/expression.hpp>
#include <weir/sql/functions/time_unit.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/text.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

int digits_after_point(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return 0;
  const std::string_view rest = text.substr(point + 1);
  return static_cast<int>(std::min(rest.find_first_not_of("0123456789"), rest.size()));
}

std::int64_t interval_units(const TimeUnit& unit) { return unit.months + unit.nanos / 1'000'000; }

/// The months or milliseconds of an interval's unsigned text, whose fields run from `first` to `last`.
std::optional<Int128> interval_size(std::string_view text, const TimeUnit* first, const TimeUnit* last) {
  Int128 total = 0;
  for (const TimeUnit *unit = first, *before = nullptr; unit <= last; before = unit++) {
    if (unit != first && unit->name == "QUARTER") ++unit;
    const char separator = unit->months != 0 ? '-' : unit->name == "DAY" ? ' ' : ':';
    const std::string_view field = text.substr(0, unit == last ? text.size() : text.find(separator));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    const bool seconds = unit->name == "SECOND";
    if (field.find_first_not_of(seconds ? "0123456789." : "0123456789") != std::string_view::npos) return std::nullopt;
    const auto count = seconds ? parse_decimal(field, 28, 9) : parse_decimal(field, 19, 0);
    if (!count) return std::nullopt;
    const Int128 size = seconds ? *count / 1'000'000 : *count * interval_units(*unit);
    if (before != nullptr && size >= interval_units(*before)) return std::nullopt;
    total += size;
  }
  return total;
}

}  // namespace

const TimeUnit& time_unit(std::string_view name) {
  for (const TimeUnit& unit : time_units) {
    if (unit.name == name.substr(0, name.size() - (name.ends_with('S') ? 1 : 0))) return unit;
  }
  throw ConfigError(fmt::format("{} is not a unit of time. Use one such as YEAR, MONTH, DAY, HOUR or SECOND.", name));
}

ExprPtr make_null(const DataType& type) { return make_literal({}, type); }
ExprPtr make_boolean(bool value) { return make_literal(Value(value), DataType::boolean()); }

ExprPtr make_integer(std::int64_t value) {
  return make_literal(Value(value),
                      value == static_cast<std::int32_t>(value) ? DataType::integer() : DataType::bigint());
}

ExprPtr make_string(std::string_view text) {
  return make_literal(Value(text), DataType::character(static_cast<int>(count_characters(text))));
}

ExprPtr make_number(std::string_view text) {
  if (text.find_first_of("eE") != std::string_view::npos) {
    const auto real = parse_double(text);
    if (real && std::isfinite(*real)) return make_literal(Value(*real), DataType::float64());
    throw ConfigError(fmt::format("the number {} is out of range for DOUBLE", text));
  }
  const int scale = digits_after_point(text);
  if (const auto integer = parse_integer(text.substr(0, text.find('.'))); integer && scale == 0)
    return make_integer(*integer);
  const auto digits = std::count_if(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
  const auto units = scale <= DataType::max_decimal_precision ? parse_decimal(text, 38, scale) : std::nullopt;
  if (!units)
    throw ConfigError(fmt::format("the number {} has more than 38 digits. Add E0 to make it a DOUBLE.", text));
  const DataType type = DataType::decimal(static_cast<int>(std::min<std::ptrdiff_t>(digits, 38)), scale);
  return make_literal(Value::exact(*units, type), type);
}

ExprPtr make_datetime(TypeKind kind, std::string_view text) {
  const int precision = std::min(digits_after_point(text), 9);
  const DataType type = kind == TypeKind::date        ? DataType::date()
                        : kind == TypeKind::time      ? DataType::time(precision)
                        : kind == TypeKind::timestamp ? DataType::timestamp(precision)
                                                      : DataType::timestamp_ltz(precision);
  Column column(type);
  if (text_parser(type)(text, column, {})) return make_literal(column.value(0), type);
  const char* form = kind == TypeKind::date   ? "yyyy-MM-dd"
                     : kind == TypeKind::time ? "HH:mm:ss"
                                              : "yyyy-MM-dd HH:mm:ss";
  throw ConfigError(fmt::format("'{}' is not a valid {}. Write it as '{}'.", text,
                                type.name().substr(0, type.name().find('(')), form));
}

ExprPtr make_interval(std::string_view text, std::string_view first, std::string_view last) {
  const TimeUnit& from = time_unit(first);
  const TimeUnit& to = time_unit(last.empty() ? first : last);
  const DataType type = from.months != 0 ? DataType::interval_months() : DataType::interval_millis();
  std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  rest = rest.substr(0, rest.find_last_not_of(' ') + 1);
  const int sign = rest.starts_with('-') ? -1 : 1;
  if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
  const bool units_fit = &from <= &to && (from.months != 0) == (to.months != 0) && interval_units(to) != 0;
  const auto size = units_fit ? interval_size(rest, &from, &to) : std::nullopt;
  if (!size || !range_of(type).contains(*size)) {
    throw ConfigError(
        fmt::format("'{}' is not a valid INTERVAL {}{}{}", text, first, last.empty() ? "" : " TO ", last));
  }
  return make_literal(Value::exact(sign * *size, type), type);
}

}  // namespace weir
