#pragma once

#include <cmath>
#include <limits>
#include <string_view>

#include <weir/table/data_type.hpp>

namespace weir {

/// One double for all that SQL groups together: both zeros, and every NaN.
[[nodiscard]] inline double canonical(double value) {
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

/// SQL's order of two stored values that are not nested: negative, zero or positive. NaN is last.
template <Stored T>
[[nodiscard]] int compare_stored(T left, T right) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return left.compare(right);
  } else {
    if constexpr (std::is_same_v<T, double>) {
      if (std::isnan(left) || std::isnan(right)) return int{std::isnan(left)} - int{std::isnan(right)};
    }
    return int{left > right} - int{left < right};
  }
}

}  // namespace weir
