#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include <weir/core/time.hpp>

namespace weir {

enum class TimeDomain : std::uint8_t { event_time, processing_time };

[[nodiscard]] constexpr std::size_t index_of(TimeDomain domain) { return static_cast<std::size_t>(domain); }

/// The times from `start` up to, but not including, `end`.
struct TimeWindow {
  Timestamp start = 0;
  Timestamp end = 0;

  /// The last time inside it, which its results carry. The global window lasts until the input ends.
  [[nodiscard]] constexpr Timestamp max_timestamp() const { return is_global() ? end : end - 1; }
  [[nodiscard]] constexpr bool is_global() const { return start == min_timestamp && end == weir::max_timestamp; }
  [[nodiscard]] constexpr bool covers(TimeWindow other) const { return start <= other.start && other.end <= end; }

  friend constexpr auto operator<=>(const TimeWindow&, const TimeWindow&) = default;
};

inline constexpr TimeWindow global_window{min_timestamp, max_timestamp};

}  // namespace weir
