#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include <weir/table/data_type.hpp>

namespace weir {

/// An Int128 that needs only the alignment of a word, so that states pack tightly.
class PackedInt128 {
 public:
  [[nodiscard]] Int128 get() const { return static_cast<Int128>(UInt128{high_} << 64 | low_); }
  void set(Int128 value) {
    low_ = static_cast<std::uint64_t>(value);
    high_ = static_cast<std::uint64_t>(static_cast<UInt128>(value) >> 64);
  }
  /// False on overflow.
  [[nodiscard]] bool try_add(Int128 value) {
    Int128 sum = 0;
    const bool overflowed = __builtin_add_overflow(get(), value, &sum);
    set(sum);
    return !overflowed;
  }

 private:
  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

/// A sum of doubles that also keeps what rounding lost, so that retracting a huge value leaves the small ones.
struct CompensatedSum {
  double rounded = 0;  ///< What plain addition gives.
  double lost = 0;

  void add(double value, double value_lost = 0) {
    const double sum = rounded + value;
    const double kept = sum - rounded;
    lost += (rounded - (sum - kept)) + (value - kept) + value_lost;
    rounded = sum;
  }
  [[nodiscard]] double get() const { return std::isfinite(rounded) ? rounded + lost : rounded; }
};

/// Counts the values that could never be subtracted from a sum again. NaN counts as both infinities, whose sum it is.
struct InfinityCounts {
  std::int64_t positive = 0;
  std::int64_t negative = 0;

  /// False, and nothing counted, for a finite value.
  bool count(double value, int weight) {
    if (std::isfinite(value)) return false;
    if (!(value < 0)) positive += weight;
    if (!(value > 0)) negative += weight;
    return true;
  }
  void merge(const InfinityCounts& other) {
    positive += other.positive;
    negative += other.negative;
  }
  /// The sum of the counted values, if there are any.
  [[nodiscard]] std::optional<double> sum() const {
    if (positive > 0 && negative > 0) return std::numeric_limits<double>::quiet_NaN();
    if (positive > 0) return std::numeric_limits<double>::infinity();
    if (negative > 0) return -std::numeric_limits<double>::infinity();
    return std::nullopt;
  }
};

/// A FLOAT column holds doubles that a float can hold exactly.
[[nodiscard]] inline double round_to_type(double value, const DataType& type) {
  return type.is(TypeKind::float32) ? static_cast<float>(value) : value;
}

/// The type of a number's average: a DECIMAL gets at least six digits after the point.
[[nodiscard]] DataType average_type(const DataType& argument);

}  // namespace weir
