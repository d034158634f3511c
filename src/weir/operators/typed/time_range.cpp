#include <algorithm>

#include <weir/core/vectorize.hpp>
#include <weir/operators/typed/time_range.hpp>

namespace weir::detail {

TimeRange range_of(std::span<const Timestamp> times) {
  return vectorized([times] {
    TimeRange range;
    for (const Timestamp time : times) range = {std::min(range.least, time), std::max(range.greatest, time)};
    return range;
  });
}

}  // namespace weir::detail
