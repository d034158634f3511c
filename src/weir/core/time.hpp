#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

namespace weir {

/// Milliseconds since the epoch, in event or processing time.
using Timestamp = std::int64_t;
using Duration = std::chrono::milliseconds;
using Nanos = std::chrono::nanoseconds;

/// The watermark before any other, and the timestamp of a record that has none.
inline constexpr Timestamp min_timestamp = std::numeric_limits<Timestamp>::min();
/// The watermark that ends the input.
inline constexpr Timestamp max_timestamp = std::numeric_limits<Timestamp>::max();

/// Stops at either end of time instead of wrapping round.
constexpr Timestamp saturating_add(Timestamp time, std::int64_t millis) {
  Timestamp sum = 0;
  if (__builtin_add_overflow(time, millis, &sum)) return millis < 0 ? min_timestamp : max_timestamp;
  return sum;
}

/// The remainder in [0, divisor), for a positive divisor.
constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  const std::int64_t remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

/// The quotient rounded down, for a positive divisor.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// All time comes from here, so that a simulation can own it. Any thread may call it.
class Clock {
 public:
  virtual ~Clock() = default;
  /// Processing time.
  [[nodiscard]] virtual Timestamp now() = 0;
  /// Never goes back; for measuring.
  [[nodiscard]] virtual Nanos elapsed() = 0;
  /// Holds the caller up, as slow work would.
  virtual void sleep_for(Nanos duration) = 0;
};

Clock& system_clock();

/// Moves only when it is told to. For one thread.
class ManualClock final : public Clock {
 public:
  Timestamp now() override { return std::chrono::duration_cast<Duration>(elapsed_).count(); }
  Nanos elapsed() override { return elapsed_; }
  void sleep_for(Nanos duration) override { elapsed_ += duration; }

 private:
  Nanos elapsed_{0};
};

}  // namespace weir
