#include <algorithm>
#include <map>
#include <memory_resource>
#include <queue>

#include <weir/sql/runtime/aggregates/window_clock.hpp>
#include <weir/sql/runtime/joins/hash_join.hpp>
#include <weir/sql/runtime/rows/time_queue.hpp>

namespace weir {
namespace {

/// A join whose buckets are let go in order as time passes.
class TimedJoin : public HashJoin {
 public:
  explicit TimedJoin(JoinSpec join) : HashJoin(std::move(join), Padding::when_final) {}

  void open() override {
    HashJoin::open();
    for (const int input : {left_input, right_input}) buckets_[input] = DueEntries(table(input));
    late_rows_ = &context().counter(late_records_counter);
  }

 protected:
  void on_kept(int input, EntryId id, bool new_entry, std::uint32_t /*offset*/) override {
    if (new_entry) buckets_[input].add(table(input).key(id).time, id);
  }
  std::pmr::monotonic_buffer_resource* arena_for(int input, Timestamp bucket) override {
    return &arenas_[input].try_emplace(bucket, first_arena_bytes).first->second;
  }
  Work release_until(int input, Timestamp bucket, Pause pause) {
    std::function<EntryId()> next = [this, input, bucket] { return buckets_[input].pop(bucket); };
    co_await release(input, std::move(next), pause);
    arenas_[input].erase(arenas_[input].begin(), arenas_[input].upper_bound(bucket));
  }
  void count_late_row() { ++*late_rows_; }

  std::vector<Timestamp> times;

 private:
  static constexpr std::size_t first_arena_bytes = 128;

  std::array<DueEntries, 2> buckets_;
  std::array<std::map<Timestamp, std::pmr::monotonic_buffer_resource>, 2> arenas_;
  std::int64_t* late_rows_ = nullptr;
};

/// A bucket is a window, by its end.
class WindowJoin final : public TimedJoin {
 public:
  explicit WindowJoin(const WindowJoinSpec& window)
      : TimedJoin(window.join),
        end_columns_{window.left_window_end, window.right_window_end},
        clock_(window.time_zone) {}

  Work on_watermark(Timestamp watermark) override {
    co_await release_until(left_input, clock_.closed_until(watermark), Pause::safe_point);
    co_await release_until(right_input, clock_.closed_until(watermark), Pause::safe_point);
  }

 private:
  void place(int input, const ColumnBatch& batch, std::span<Place> places) override {
    read_event_times(batch.column(end_columns_[input]), times);
    const Timestamp closed = clock_.closed_until(context().watermark());
    for (std::size_t row = 0; row < places.size(); ++row) {
      places[row].first_bucket = places[row].last_bucket = places[row].bucket = times[row];
      places[row].dropped = times[row] <= closed;
      if (places[row].dropped) count_late_row();
    }
  }

  std::array<std::size_t, 2> end_columns_;
  WindowClock clock_;
};

/// A bucket is half as long as the interval, so a row looks into three at most, and reads few rows beyond its partners.
class IntervalJoin final : public TimedJoin {
 public:
  explicit IntervalJoin(const IntervalJoinSpec& interval)
      : TimedJoin(interval.join),
        time_columns_{interval.left_time, interval.right_time},
        reach_{-interval.lower, interval.upper},
        bucket_length_(std::max<std::int64_t>(1, (interval.upper - interval.lower + 2) / 2)),
        processing_time_(interval.processing_time),
        punctual_input_(interval.punctual_input) {}

  void open() override {
    TimedJoin::open();
    for (const int input : {left_input, right_input}) {
      table(input).for_each([&](EntryId id) {
        table(input).value(id).for_each([&](const BagRecord& /*kept*/, std::uint32_t at) { await(input, id, at); });
      });
    }
    if (processing_time_) context().wake_at(context().now());
  }

  Work on_watermark(Timestamp watermark) override {
    return processing_time_ ? Work() : advance(watermark, Pause::safe_point);
  }
  Work on_timer(Timestamp now) override {
    co_await advance(now, Pause::output);
    set_timer();
  }
  Work finish() override { return advance(max_timestamp, Pause::output); }

  [[nodiscard]] Timestamp output_watermark(Timestamp input) const override {
    if (processing_time_) return input;
    return saturating_add(input, -std::max({reach_[left_input], reach_[right_input], std::int64_t{0}}) - 1);
  }

 private:
  /// A kept row of an outer side that had no partner when it came.
  struct Unmatched {
    Timestamp time;
    EntryId id;
    std::uint32_t offset;
    auto operator<=>(const Unmatched&) const = default;
  };

  /// Rows of `input` before this time can get no more partners.
  [[nodiscard]] Timestamp horizon(int input, Timestamp now) const {
    if (input == punctual_input_) return min_timestamp;
    return now == max_timestamp || now == min_timestamp ? now : saturating_add(now, -reach_[input]);
  }

  void place(int input, const ColumnBatch& batch, std::span<Place> places) override {
    const Timestamp now = processing_time_ ? context().now() : context().watermark();
    if (processing_time_) {
      times.assign(batch.size(), now);
      context().wake_at(now + std::max<std::int64_t>(0, reach_[input]) + 1);
    } else {
      read_event_times(batch.column(time_columns_[input]), times);
    }
    const Timestamp own_horizon = horizon(input, now);
    const Timestamp other_horizon = horizon(1 - input, now);
    for (std::size_t row = 0; row < places.size(); ++row) {
      Place& at = places[row];
      at.time = times[row];
      at.bucket = floor_div(times[row], bucket_length_);
      at.earliest = std::max(times[row] - reach_[1 - input], other_horizon);
      at.latest = times[row] + reach_[input];
      at.first_bucket = floor_div(at.earliest, bucket_length_);
      at.last_bucket = floor_div(at.latest, bucket_length_);
      at.kept = times[row] >= own_horizon;
      if (times[row] < now && !at.kept && !punctual_input_) count_late_row();
    }
  }

  void on_kept(int input, EntryId id, bool new_entry, std::uint32_t offset) override {
    TimedJoin::on_kept(input, id, new_entry, offset);
    await(input, id, offset);
  }

  void await(int input, EntryId id, std::uint32_t offset) {
    const BagRecord& kept = table(input).value(id).at(offset);
    if (side(input).emits_unmatched && kept.count == 0) unmatched_[input].push({kept.time(), id, offset});
  }

  // Padding does not wait for a whole bucket to pass, so it is as prompt as the watermark.
  Work advance(Timestamp now, Pause pause) {
    for (int input = left_input; input <= right_input; ++input) {
      const Timestamp dead_before = horizon(input, now);
      while (pad_before(input, dead_before)) co_await pause;
      co_await release_until(input, saturating_add(floor_div(dead_before, bucket_length_), -1), pause);
    }
  }

  /// Emits up to a batch, and says whether there may be more.
  bool pad_before(int input, Timestamp time) {
    auto& waiting = unmatched_[input];
    for (; !waiting.empty() && waiting.top().time < time && !output_is_full(); waiting.pop()) {
      pad(table(input).mutate(waiting.top().id).at(waiting.top().offset));
    }
    const bool full = output_is_full();
    emit_padding(input);
    return full;
  }

  void set_timer() {
    for (const int input : {left_input, right_input}) {
      if (!unmatched_[input].empty()) context().wake_at(unmatched_[input].top().time + reach_[input] + 1);
      if (!table(input).empty()) context().wake_at(context().now() + bucket_length_);
    }
  }

  std::array<std::size_t, 2> time_columns_;
  std::array<std::int64_t, 2> reach_;  ///< How much later than a row of each input its partners can be.
  std::int64_t bucket_length_;
  bool processing_time_;
  std::optional<int> punctual_input_;
  std::array<std::priority_queue<Unmatched, std::vector<Unmatched>, std::greater<>>, 2> unmatched_;
};

}  // namespace

OperatorFactory make_interval_join(IntervalJoinSpec spec) { return factory_of<IntervalJoin>(std::move(spec)); }

OperatorFactory make_window_join(WindowJoinSpec spec) { return factory_of<WindowJoin>(std::move(spec)); }

}  // namespace weir
