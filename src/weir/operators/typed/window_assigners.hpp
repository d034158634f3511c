#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/operators/typed/time_window.hpp>

namespace weir {

/// Says which windows a record belongs to. Write your own for calendar months, say. One with the member
/// `static constexpr bool merging = true` has a key's windows merged where they overlap or touch.
template <class A, class T>
concept WindowAssigner = requires(const A& assigner, const T& record, std::vector<TimeWindow>& windows) {
  { assigner.domain() } -> std::same_as<TimeDomain>;
  assigner.assign(record, Timestamp{}, windows);
};

template <class A>
concept MergingAssigner = A::merging;

/// Windows of one size that start every `slide`, counted from the epoch plus `offset`, alike for every key.
class AlignedWindows {
 public:
  /// Throws ConfigError unless the size and the slide are positive, and the offset is shorter than the slide.
  AlignedWindows(TimeDomain domain, Duration size, Duration slide, Duration offset);

  /// A stretch of time in which no window starts or ends, so that all its records have the same windows.
  struct Slice {
    TimeWindow times;
    Timestamp latest_start = 0;     ///< Of the last window to start before the slice's end.
    std::int64_t window_count = 0;  ///< Zero in a gap between windows.
  };

  /// Throws DataError for a time so near the end of the range that its windows cannot be written down.
  [[nodiscard]] Slice slice_of(Timestamp time) const;
  /// The slice's windows, from the latest (0) to the earliest.
  [[nodiscard]] TimeWindow window_of(const Slice& slice, std::int64_t index) const {
    return starting_at(slice.latest_start - index * slide_);
  }
  [[nodiscard]] TimeWindow starting_at(Timestamp start) const { return {start, start + size_}; }
  /// The earliest window that holds `time` and whose last time is after `passed`. There must be one.
  [[nodiscard]] TimeWindow first_ending_after(Timestamp time, Timestamp passed) const;
  /// As in "windows of 10000 ms every 2000 ms from 0 ms".
  [[nodiscard]] std::string describe() const;

  [[nodiscard]] TimeDomain domain() const { return domain_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t slide() const { return slide_; }

  template <class T>
  void assign(const T& /*record*/, Timestamp time, std::vector<TimeWindow>& windows) const {
    const Slice slice = slice_of(time);
    for (std::int64_t index = 0; index < slice.window_count; ++index) windows.push_back(window_of(slice, index));
  }

 private:
  TimeDomain domain_;
  std::int64_t size_;
  std::int64_t slide_;
  std::int64_t offset_;
};

namespace detail {

[[noreturn]] void refuse_session_gap(Duration gap);

struct FixedGap {
  Duration gap;
  Duration operator()(const auto& /*record*/) const { return gap; }
};

}  // namespace detail

/// Each record opens a window as long as its gap, so a session ends when its key has been quiet for that long.
template <class Gap>
class SessionWindows {
 public:
  static constexpr bool merging = true;

  SessionWindows(TimeDomain domain, Gap gap) : domain_(domain), gap_(std::move(gap)) {}

  [[nodiscard]] TimeDomain domain() const { return domain_; }

  template <class T>
    requires std::is_invocable_r_v<Duration, const Gap&, const T&>
  void assign(const T& record, Timestamp time, std::vector<TimeWindow>& windows) const {
    windows.push_back(window_of(record, time));
  }
  [[nodiscard]] TimeWindow window_of(const auto& record, Timestamp time) const {
    const Duration gap = gap_(record);
    if (gap.count() <= 0) detail::refuse_session_gap(gap);
    return {time, saturating_add(time, gap.count())};
  }

 private:
  TimeDomain domain_;
  Gap gap_;
};

/// One window for each key, which lasts until the input ends. It fires only as a trigger says.
struct GlobalWindows {
  [[nodiscard]] static GlobalWindows create() { return {}; }
  [[nodiscard]] TimeDomain domain() const { return TimeDomain::event_time; }
  void assign(const auto& /*record*/, Timestamp /*time*/, std::vector<TimeWindow>& windows) const {
    windows.push_back(global_window);
  }
};

template <TimeDomain Domain>
struct Tumbling {
  [[nodiscard]] static AlignedWindows of(Duration size, Duration offset = {}) { return {Domain, size, size, offset}; }
};

template <TimeDomain Domain>
struct Sliding {
  [[nodiscard]] static AlignedWindows of(Duration size, Duration slide, Duration offset = {}) {
    return {Domain, size, slide, offset};
  }
};

template <TimeDomain Domain>
struct Sessions {
  [[nodiscard]] static SessionWindows<detail::FixedGap> with_gap(Duration gap) {
    if (gap.count() <= 0) detail::refuse_session_gap(gap);
    return {Domain, {gap}};
  }
  /// `gap_of` is `Duration(const T&)`.
  template <class Gap>
  [[nodiscard]] static SessionWindows<Gap> with_dynamic_gap(Gap gap_of) {
    return {Domain, std::move(gap_of)};
  }
};

using TumblingEventTimeWindows = Tumbling<TimeDomain::event_time>;
using TumblingProcessingTimeWindows = Tumbling<TimeDomain::processing_time>;
using SlidingEventTimeWindows = Sliding<TimeDomain::event_time>;
using SlidingProcessingTimeWindows = Sliding<TimeDomain::processing_time>;
using EventTimeSessionWindows = Sessions<TimeDomain::event_time>;
using ProcessingTimeSessionWindows = Sessions<TimeDomain::processing_time>;

}  // namespace weir
