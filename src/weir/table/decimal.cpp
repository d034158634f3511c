#include <algorithm>
#include <charconv>
#include <cmath>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/text.hpp>

namespace weir {
namespace {

/// Holds any product of two decimals and a power of ten. Used only when 128 bits do not.
using Wide = boost::multiprecision::int512_t;

Wide wide_power(int digits) { return boost::multiprecision::pow(Wide(10), std::max(digits, 0)); }

std::optional<Int128> wide_quotient(const Wide& dividend, const Wide& divisor) {
  const Wide magnitude = (2 * abs(dividend) + abs(divisor)) / (2 * abs(divisor));
  if (magnitude >= Wide(powers_of_ten[38])) return std::nullopt;
  const auto result = static_cast<Int128>(magnitude);
  return (dividend < 0) != (divisor < 0) ? -result : result;
}

std::optional<Int128> wide_rescale(const Wide& value, int digits) {
  return wide_quotient(value * wide_power(digits), wide_power(-digits));
}

bool fits_64_bits(Int128 value) { return value == static_cast<std::int64_t>(value); }

/// Applies `operation` at the larger of the two scales: in 128 bits if both operands leave it room, else in more.
template <class Operation>
std::optional<Int128> at_common_scale(Int128 left, int left_scale, Int128 right, int right_scale, int scale,
                                      Operation operation) {
  const int common = std::max(left_scale, right_scale);
  const auto a = rescale(left, common - left_scale);
  const auto b = rescale(right, common - right_scale);
  constexpr Int128 limit = Int128{1} << 125;
  constexpr ExactRange roomy{-limit, limit};
  if (a && b && roomy.contains(*a) && roomy.contains(*b)) return rescale(operation(*a, *b), scale - common);
  return wide_rescale(
      operation(Wide(left) * wide_power(common - left_scale), Wide(right) * wide_power(common - right_scale)),
      scale - common);
}

}  // namespace

ExactRange range_of(const DataType& type) {
  const auto of_bits = [](int bits) { return ExactRange{-(Int128{1} << (bits - 1)), (Int128{1} << (bits - 1)) - 1}; };
  switch (type.kind()) {
    case TypeKind::tinyint:
      return of_bits(8);
    case TypeKind::smallint:
      return of_bits(16);
    case TypeKind::integer:
    case TypeKind::interval_months:
      return of_bits(32);
    case TypeKind::decimal:
      return {1 - powers_of_ten[type.precision()], powers_of_ten[type.precision()] - 1};
    default:
      return of_bits(64);
  }
}

void throw_overflow(std::string_view what, const DataType& type) {
  throw DataError(fmt::format("numeric overflow: {} does not fit in {}.{}", what, type.name(),
                              type.is_exact() ? " Cast to a wider type first." : ""));
}

Int128 divide_rounded(Int128 dividend, Int128 divisor) {
  const bool negative = (dividend < 0) != (divisor < 0);
  const UInt128 b = divisor < 0 ? -static_cast<UInt128>(divisor) : divisor;
  const UInt128 a = (dividend < 0 ? -static_cast<UInt128>(dividend) : dividend) + b / 2;
  const UInt128 quotient = (a | b) >> 64 == 0 ? static_cast<std::uint64_t>(a) / static_cast<std::uint64_t>(b) : a / b;
  return static_cast<Int128>(negative ? -quotient : quotient);
}

std::optional<Int128> rescale(Int128 value, int digits) {
  if (digits == 0 || value == 0) return value;
  if (digits < 0) return digits < -38 ? 0 : divide_rounded(value, powers_of_ten[-digits]);
  if (digits <= 18 && fits_64_bits(value)) return value * powers_of_ten[digits];
  if (digits > 38 || value >= powers_of_ten[38 - digits] || value <= -powers_of_ten[38 - digits]) return std::nullopt;
  return value * powers_of_ten[digits];
}

std::optional<Int128> multiply_rescaled(Int128 left, Int128 right, int digits) {
  Int128 product = 0;
  if (fits_64_bits(left) && fits_64_bits(right)) return rescale(left * right, digits);
  if (!__builtin_mul_overflow(left, right, &product)) return rescale(product, digits);
  return wide_rescale(Wide(left) * Wide(right), digits);
}

std::optional<Int128> divide_rescaled(Int128 left, Int128 right, int digits) {
  const auto dividend = rescale(left, std::max(digits, 0));
  const auto divisor = rescale(right, std::max(-digits, 0));
  if (dividend && divisor) return divide_rounded(*dividend, *divisor);
  return wide_quotient(Wide(left) * wide_power(digits), Wide(right) * wide_power(-digits));
}

std::optional<Int128> add_rescaled(Int128 left, int left_scale, Int128 right, int right_scale, int scale) {
  return at_common_scale(left, left_scale, right, right_scale, scale,
                         [](const auto& a, const auto& b) { return a + b; });
}

std::optional<Int128> remainder_rescaled(Int128 left, int left_scale, Int128 right, int right_scale, int scale) {
  return at_common_scale(left, left_scale, right, right_scale, scale,
                         [](const auto& a, const auto& b) { return a % b; });
}

double decimal_to_double(Int128 units, int scale) {
  // A quotient of two exact doubles is correctly rounded. So is a conversion from text.
  constexpr ExactRange exact{-(Int128{1} << 53), Int128{1} << 53};
  if (scale <= 18 && exact.contains(units)) {
    return static_cast<double>(static_cast<std::int64_t>(units)) /
           static_cast<double>(static_cast<std::int64_t>(powers_of_ten[scale]));
  }
  char text[max_scalar_text];
  return *parse_double({text, write_decimal(text, units, scale)});
}

std::optional<Int128> decimal_from_double(double value, int scale) {
  char text[max_scalar_text];
  return parse_decimal({text, std::to_chars(text, text + sizeof text, value, std::chars_format::scientific).ptr},
                       DataType::max_decimal_precision, scale);
}

}  // namespace weir
