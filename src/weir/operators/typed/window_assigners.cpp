#include <algorithm>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/operators/typed/window_assigners.hpp>

namespace weir {
namespace {

/// Each record is added to every window that it is in.
constexpr std::int64_t max_windows_per_record = 1'000'000;
/// Leaves room to add a size and a slide to any realistic time.
constexpr std::int64_t max_window_millis = max_timestamp / 8;

void check_window_length(const char* what, std::int64_t millis) {
  if (millis <= 0 || millis > max_window_millis) {
    throw ConfigError(
        fmt::format("a window's {} must be between 1 and {} ms, but is {} ms", what, max_window_millis, millis));
  }
}

}  // namespace

AlignedWindows::AlignedWindows(TimeDomain domain, Duration size, Duration slide, Duration offset)
    : domain_(domain), size_(size.count()), slide_(slide.count()), offset_(offset.count()) {
  check_window_length("size", size_);
  check_window_length("slide", slide_);
  if (offset_ <= -slide_ || offset_ >= slide_) {
    throw ConfigError(fmt::format("a window's offset must be shorter than the {} ms between its starts, but is {} ms",
                                  slide_, offset_));
  }
  if (size_ / slide_ > max_windows_per_record) {
    throw ConfigError(
        fmt::format("windows of {} ms that slide by {} ms put each record in more than {} windows. Use a longer slide.",
                    size_, slide_, max_windows_per_record));
  }
}

AlignedWindows::Slice AlignedWindows::slice_of(Timestamp time) const {
  const std::int64_t margin = size_ + slide_;
  if (time <= min_timestamp + margin || time >= max_timestamp - margin) {
    throw DataError(
        fmt::format("the timestamp {} is too far from the epoch for windows of {} ms. "
                    "Timestamps are milliseconds since 1970.",
                    time, size_));
  }
  const Timestamp start = time - floor_mod(time - offset_, slide_);
  // Between two starts, one window ends: at this time, or together with the next start.
  const Timestamp cut = start + size_ % slide_;
  if (time < cut) return {{start, cut}, start, size_ / slide_ + 1};
  return {{cut, start + slide_}, start, size_ / slide_};
}

TimeWindow AlignedWindows::first_ending_after(Timestamp time, Timestamp passed) const {
  const Slice slice = slice_of(time);
  const TimeWindow earliest = window_of(slice, slice.window_count - 1);
  if (earliest.max_timestamp() > passed) return earliest;
  return starting_at(earliest.start + ((passed - earliest.max_timestamp()) / slide_ + 1) * slide_);
}

std::string AlignedWindows::describe() const {
  return fmt::format("windows of {} ms every {} ms from {} ms", size_, slide_, floor_mod(offset_, slide_));
}

void detail::refuse_session_gap(Duration gap) {
  throw ConfigError(fmt::format("a session's gap must be at least 1 ms, but is {} ms", gap.count()));
}

}  // namespace weir
