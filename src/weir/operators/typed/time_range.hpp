#pragma once

#include <span>

#include <weir/core/time.hpp>

namespace weir::detail {

struct TimeRange {
  Timestamp least = max_timestamp;
  Timestamp greatest = min_timestamp;
};

[[nodiscard]] TimeRange range_of(std::span<const Timestamp> times);

}  // namespace weir::detail
