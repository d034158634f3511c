#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include <weir/table/data_type.hpp>

// Arithmetic on the stored units of exact numbers. Rounding is half away from zero; an empty result is an overflow.

namespace weir {

inline constexpr auto powers_of_ten = [] {
  std::array<Int128, 39> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// The stored values that an integer or DECIMAL type can hold.
struct ExactRange {
  Int128 min = 0;
  Int128 max = 0;
  [[nodiscard]] constexpr bool contains(Int128 value) const { return min <= value && value <= max; }
};
[[nodiscard]] ExactRange range_of(const DataType& type);

/// Throws the DataError for a result that does not fit `type`. `what` is such as "SUM" or "1 + 2147483647".
[[noreturn]] void throw_overflow(std::string_view what, const DataType& type);

/// Requires a divisor that is not zero.
[[nodiscard]] Int128 divide_rounded(Int128 dividend, Int128 divisor);
/// `value` times 10^`digits`, which may be negative.
[[nodiscard]] std::optional<Int128> rescale(Int128 value, int digits);
/// `left * right * 10^digits` and `left / right * 10^digits`, exact until the one rounding at the end.
[[nodiscard]] std::optional<Int128> multiply_rescaled(Int128 left, Int128 right, int digits);
[[nodiscard]] std::optional<Int128> divide_rescaled(Int128 left, Int128 right, int digits);
/// The sum and the remainder of two numbers with their own scales, at `scale`.
[[nodiscard]] std::optional<Int128> add_rescaled(Int128 left, int left_scale, Int128 right, int right_scale, int scale);
[[nodiscard]] std::optional<Int128> remainder_rescaled(Int128 left, int left_scale, Int128 right, int right_scale,
                                                       int scale);

[[nodiscard]] double decimal_to_double(Int128 units, int scale);
/// From the shortest digits that identify the double. Empty for NaN and the infinities too.
[[nodiscard]] std::optional<Int128> decimal_from_double(double value, int scale);

}  // namespace weir
