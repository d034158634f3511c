#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <weir/core/time.hpp>

namespace weir {

/// Timers in order of their member `time`. Most timers are set far ahead, and many are postponed before they are due,
/// so they wait unsorted in buckets of time, and enter a heap only once the clock reaches their bucket.
/// Invariant: every timer in the heap is earlier than every timer in a bucket.
template <class Timer>
class TimerQueue {
 public:
  TimerQueue() = default;
  TimerQueue(const TimerQueue&) = delete;
  TimerQueue& operator=(const TimerQueue&) = delete;

  void push(const Timer& timer) {
    const std::int64_t number = timer.time >> bucket_bits;
    if (number <= opened_) {
      heap_.push_back(timer);
      std::push_heap(heap_.begin(), heap_.end(), later);
      return;
    }
    Shortcut& shortcut = shortcuts_[static_cast<std::uint64_t>(number) % shortcuts_.size()];
    if (shortcut.number != number) [[unlikely]] {
      shortcut = {number, &buckets_[number]};
      if (shortcut.bucket->empty()) shortcut.bucket->swap(spare_);
    }
    shortcut.bucket->push_back(timer);
  }

  /// Removes the earliest timer that is due at `now`. Each bucket goes through `review(std::vector<Timer>&)` as it is
  /// opened, which may drop timers or give them a later time.
  template <class Review>
  std::optional<Timer> pop_due(Timestamp now, Review&& review) {
    while (heap_.empty() && !buckets_.empty() && buckets_.begin()->first <= now >> bucket_bits) {
      opened_ = buckets_.begin()->first;
      std::vector<Timer> timers = std::move(buckets_.begin()->second);
      buckets_.erase(buckets_.begin());
      review(timers);
      for (const Timer& timer : timers) push(timer);
      if (timers.capacity() <= largest_spare) spare_ = std::move(timers);
      spare_.clear();
    }
    if (heap_.empty() || heap_.front().time > now) return std::nullopt;
    std::pop_heap(heap_.begin(), heap_.end(), later);
    const Timer timer = heap_.back();
    heap_.pop_back();
    return timer;
  }

  /// No timer is due before this; max_timestamp if there is none. Once `pop_due(now)` has come back empty, it is
  /// later than `now`.
  [[nodiscard]] Timestamp next_wake_up() const {
    if (!heap_.empty()) return heap_.front().time;
    if (!buckets_.empty()) return buckets_.begin()->first << bucket_bits;
    return max_timestamp;
  }

 private:
  static constexpr int bucket_bits = 6;
  static constexpr std::size_t largest_spare = 1 << 14;
  static constexpr std::int64_t no_bucket = INT64_MIN;
  static constexpr auto later = [](const Timer& left, const Timer& right) { return left.time > right.time; };

  /// Saves searching the map. One that points to an opened bucket is never followed, as no timer goes there again.
  struct Shortcut {
    std::int64_t number = no_bucket;
    std::vector<Timer>* bucket = nullptr;
  };

  std::vector<Timer> heap_;
  std::map<std::int64_t, std::vector<Timer>> buckets_;
  std::vector<Timer> spare_;  ///< The memory of the last bucket to be opened, for the next to be made.
  std::array<Shortcut, 64> shortcuts_;
  std::int64_t opened_ = no_bucket;
};

}  // namespace weir
