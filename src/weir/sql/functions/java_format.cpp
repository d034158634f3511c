// PRINTF's formats: %[argument$][flags][width][.precision]conversion.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <weir/sql/functions/executors.hpp>
#include <weir/sql/functions/string_operations.hpp>
#include <weir/sql/functions/unicode.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/text.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

struct FormatSpecifier {
  std::optional<std::int64_t> argument;
  std::string_view flags;
  std::int64_t width = 0;
  std::optional<std::int64_t> precision;
  char conversion = 0;

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }
};

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

/// `format` starts after the percent sign.
FormatSpecifier take_specifier(std::string_view& format) {
  const auto take_number = [](std::string_view& text) { return parse_integer(take_any_of(text, "0123456789")); };
  FormatSpecifier specifier;
  std::string_view rest = format;
  if (const auto number = take_number(rest); number && rest.starts_with('$')) {
    specifier.argument = number;
    format = rest.substr(1);
  }
  specifier.flags = take_any_of(format, "-#+ 0,(");
  specifier.width = take_number(format).value_or(0);
  if (!take_any_of(format, ".").empty()) specifier.precision = take_number(format);
  check_value_size("PRINTF", std::max(specifier.width, specifier.precision.value_or(0)));
  if (!format.empty()) specifier.conversion = take_character(format)[0];
  return specifier;
}

/// A number as its digits times a power of ten. Java rounds these digits, not a double's bits.
struct DecimalDigits {
  Int128 digits = 0;
  int exponent = 0;

  [[nodiscard]] int leading_exponent() const {
    return digits == 0 ? 0
                       : exponent +
                             static_cast<int>(std::upper_bound(powers_of_ten.begin(), powers_of_ten.end(), digits) -
                                              powers_of_ten.begin()) -
                             1;
  }
  [[nodiscard]] DecimalDigits rounded_at(std::int64_t last_exponent) const {
    if (last_exponent <= exponent) return *this;
    return {*rescale(digits, static_cast<int>(exponent - last_exponent)), static_cast<int>(last_exponent)};
  }
  [[nodiscard]] std::string fixed(std::int64_t places) const {
    const DecimalDigits rounded = rounded_at(-places);
    char buffer[max_scalar_text];
    std::string text(buffer, write_decimal(buffer, rounded.digits, 0));
    text.append(rounded.digits == 0 ? 0 : places + rounded.exponent, '0');
    text.insert(0, std::max<std::int64_t>(places + 1 - static_cast<std::int64_t>(text.size()), 0), '0');
    return places == 0 ? text : text.insert(text.size() - places, ".");
  }
  [[nodiscard]] std::string scientific(std::int64_t places) const {
    const DecimalDigits rounded = rounded_at(leading_exponent() - places);
    const int leading = rounded.leading_exponent();
    return fmt::format("{}e{:+03}", DecimalDigits{rounded.digits, rounded.exponent - leading}.fixed(places), leading);
  }
};

std::string format_fraction(ValueView value, const DataType& type, char conversion, std::int64_t places) {
  DecimalDigits number;
  if (type.is_floating()) {
    const double size = std::abs(value.as<double>());
    if (!std::isfinite(size)) return to_text(size, type);
    const std::string text = fmt::format("{:.16e}", size);
    const auto shift = static_cast<int>(18 - *parse_integer(text.substr(text.find('e') + 1)));
    number = {*decimal_from_double(size, shift), -shift};
  } else {
    number = {std::max(value.as<Int128>(), -value.as<Int128>()), -type.scale()};
  }
  if (conversion == 'f') return number.fixed(places);
  if (conversion == 'e') return number.scientific(places);
  places = std::max<std::int64_t>(places, 1) - 1;
  const int leading = number.rounded_at(number.leading_exponent() - places).leading_exponent();
  return leading < -4 || leading > places ? number.scientific(places) : number.fixed(places - leading);
}

std::string with_sign_and_zeros(std::string digits, bool negative, const FormatSpecifier& specifier) {
  const std::size_t whole = std::min(digits.find_first_not_of("0123456789"), digits.size());
  for (std::size_t group = 3; specifier.has(',') && group < whole; group += 3) digits.insert(whole - group, ",");
  const bool brackets = negative && specifier.has('(');
  const std::string sign = brackets ? "(" : negative ? "-" : specifier.has('+') ? "+" : specifier.has(' ') ? " " : "";
  if (brackets) digits += ')';
  const std::int64_t zeros =
      specifier.has('0') ? specifier.width - static_cast<std::int64_t>(sign.size() + digits.size()) : 0;
  return sign + std::string(std::max<std::int64_t>(zeros, 0), '0') + digits;
}

std::optional<std::string> format_integer(std::int64_t value, const DataType& type, char conversion,
                                          const FormatSpecifier& specifier) {
  const auto bits = static_cast<std::uint64_t>(value);
  if (conversion == 'd') return with_sign_and_zeros(std::to_string(value < 0 ? -bits : bits), value < 0, specifier);
  std::string text;
  if (conversion == 'c') return append_code_point(text, static_cast<std::int32_t>(value)), text;
  if (conversion != 'x' && conversion != 'o') return std::nullopt;
  const auto mask = static_cast<std::uint64_t>(range_of(type).max * 2 + 1);
  text = fmt::format(
      fmt::runtime(specifier.has('#') ? std::string("{:#") + conversion + "}" : std::string("{:") + conversion + "}"),
      bits & mask);
  return with_sign_and_zeros(text, false, specifier);
}

std::optional<std::string> format_argument(ValueView value, const DataType& type, const FormatSpecifier& specifier,
                                           const TimeZone& zone) {
  const auto conversion = static_cast<char>(specifier.conversion | 0x20);
  const bool boolean = type.is(TypeKind::boolean);
  if (conversion == 'b' || (conversion == 's' && boolean && !value.is_null())) {
    return !value.is_null() && (!boolean || value.as<bool>()) ? "true" : "false";
  }
  if (value.is_null()) return "null";
  if (conversion == 's')
    return std::string(first_characters(to_text(value, type, zone), specifier.precision.value_or(max_value_size)));
  if (type.is_integer()) return format_integer(value.as<std::int64_t>(), type, conversion, specifier);
  if (!type.is_numeric() || conversion < 'e' || conversion > 'g') return std::nullopt;
  const bool negative =
      type.is_floating() ? std::signbit(value.as<double>()) && !std::isnan(value.as<double>()) : value.as<Int128>() < 0;
  return with_sign_and_zeros(format_fraction(value, type, conversion, specifier.precision.value_or(6)), negative,
                             specifier);
}

}  // namespace

bool format_like_java(std::string& out, std::string_view format, std::span<const ColumnPtr> values,
                      std::span<const DataType> types, std::size_t row, const TimeZone& zone) {
  std::size_t next_argument = 0;
  for (std::size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    out += format.substr(0, percent);
    format.remove_prefix(percent + 1);
    const FormatSpecifier specifier = take_specifier(format);
    if (specifier.conversion == '%' || specifier.conversion == 'n') {
      out += specifier.conversion == '%' ? '%' : '\n';
      continue;
    }
    const std::size_t argument = specifier.argument ? *specifier.argument - 1 : next_argument++;
    auto text = argument < values.size() ? format_argument(values[argument]->at(row), types[argument], specifier, zone)
                                         : std::nullopt;
    if (!text) return false;
    if (Column space; specifier.conversion < 'a') text = upper_case(space, *text);
    const std::int64_t blanks =
        std::max<std::int64_t>(specifier.width - static_cast<std::int64_t>(count_characters(*text)), 0);
    out.append(specifier.has('-') ? 0 : blanks, ' ').append(*text).append(specifier.has('-') ? blanks : 0, ' ');
    check_value_size("PRINTF", out.size());
  }
  out += format;
  return true;
}

}  // namespace weir
