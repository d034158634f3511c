#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <weir/operators/typed/window_assigners.hpp>
#include <weir/operators/typed/window_operator.hpp>

namespace weir::detail {

/// Tumbling and sliding windows that fire when they end. All keys share each window, so a window is a table of its
/// own, which needs no timer and is freed in one step. Tables are numbered by their window's start.
///
/// Sliding windows with a commutative fold keep each record once, in its slice. A window's table is then put together
/// from its slices just before it fires.
template <class Logic>
class AlignedWindowOperator final : public WindowOperator<Logic> {
  using Base = WindowOperator<Logic>;
  using typename Base::Accumulator;
  using typename Base::Key;
  using typename Base::T;
  using Tables = SlicedTable<Key, Accumulator>;
  using Table = typename Tables::Table;
  using Slice = AlignedWindows::Slice;
  static constexpr bool can_share = Commutative<typename Logic::Fold> && MergeableFold<typename Logic::Fold>;

 public:
  AlignedWindowOperator(Logic logic, AlignedWindows windows)
      : Base(std::move(logic), windows.domain()), windows_(windows) {}

 private:
  void start() override {
    OperatorState& state = this->context().state();
    // A job with other windows must not take these for its own.
    const std::string shape = windows_.describe();
    open_ = &state.sliced<Key, Accumulator>("open " + shape);
    ended_ = &state.sliced<Key, Accumulator>("ended " + shape);
    if (can_share && windows_.size() > windows_.slide() && in_event_time() && this->lateness_.allowed.count() == 0) {
      slices_ = &state.sliced<Key, Accumulator>("slices of " + shape);
      assembled_through_ = this->watermark();
    }
    Base::start();
  }

  [[nodiscard]] bool in_event_time() const { return this->domain_ == TimeDomain::event_time; }

  std::size_t process_rows(int /*input*/, BatchPtr& untyped, std::size_t row) override {
    RecordBatch<T>& batch = records_of<T>(*untyped);
    if (row == 0) {
      if (in_event_time()) batch_times_ = this->require_timestamps(batch, "an event-time window");
      this->batch_keys_.load(batch.records);
      ids_.resize(batch.size());
    }
    this->read_clocks();
    for (const std::size_t limit = this->step_rows(); row < batch.size() && this->output_.size() < limit;) {
      const Slice slice = windows_.slice_of(this->time_of(batch, row));
      const std::size_t end = end_of_run(batch, row, slice.times);
      add_run(batch, row, end, slice);
      row = end;
    }
    return row;
  }

  /// Neighbouring rows mostly share their slice, and so are added to each window together.
  [[nodiscard]] std::size_t end_of_run(const RecordBatch<T>& batch, std::size_t row, TimeWindow times) const {
    const std::size_t limit = batch.size();
    if (!in_event_time() || (times.start <= batch_times_.least && batch_times_.greatest < times.end)) return limit;
    const Timestamp* stamps = batch.timestamps.data();
    while (row < limit && times.start <= stamps[row] && stamps[row] < times.end) ++row;
    return row;
  }

  void add_run(RecordBatch<T>& batch, std::size_t begin, std::size_t end, const Slice& slice) {
    std::int64_t open = 0;
    for (; open < slice.window_count && !this->has_ended(windows_.window_of(slice, open)); ++open) {
      if (slices_ != nullptr) return add_rows(slices_->at(slice.times.start), batch, begin, end);
      const Timestamp start = windows_.window_of(slice, open).start;
      open == 0 ? add_rows(open_->at(start), batch, begin, end) : add_by_links(start, batch, begin, end);
    }
    if (open > 0 && (open == slice.window_count || this->has_expired(windows_.window_of(slice, open)))) return;
    for (std::size_t row = begin; row < end; ++row) {
      std::int64_t taken = open;
      for (; taken < slice.window_count && !this->has_expired(windows_.window_of(slice, taken)); ++taken) {
        fire_again(windows_.window_of(slice, taken), batch, row);
      }
      if (taken == 0) this->reject_if_late(batch.records[row], this->time_of(batch, row));
    }
  }

  void add_rows(Table& table, const RecordBatch<T>& batch, std::size_t begin, std::size_t end) {
    const T* records = batch.records.data();
    EntryId* ids = ids_.data();
    this->batch_keys_.look_up(table, begin, end, [&](std::size_t row, EntryId id) {
      if (id != no_entry) [[likely]] {
        this->fold_.add(table.mutate(id), records[row]);
      } else {
        id = add_row(table, records[row], row);
      }
      ids[row] = id;
    });
  }

  /// For rows that have just been added to the window after this one.
  void add_by_links(Timestamp start, const RecordBatch<T>& batch, std::size_t begin, std::size_t end) {
    Table& table = open_->at(start);
    std::vector<EntryId>& links = links_[start];
    links.resize(open_->at(start + windows_.slide()).id_limit(), no_entry);
    const T* records = batch.records.data();
    EntryId* ids = ids_.data();
    for (std::size_t row = begin; row < end; ++row) {
      EntryId& link = links[ids[row]];
      if (link != no_entry) [[likely]] {
        this->fold_.add(table.mutate(link), records[row]);
      } else {
        link = add_row(table, records[row], row);
      }
      ids[row] = link;
    }
  }

  [[gnu::noinline]] EntryId add_row(Table& table, const T& record, std::size_t row) {
    const auto& key = this->batch_keys_.key(row);
    const EntryId id = table.find(key, this->batch_keys_.hash(row));
    if (id == no_entry) return table.insert(key, this->batch_keys_.hash(row), this->fold_.start(record));
    this->fold_.add(table.mutate(id), record);
    return id;
  }

  void fire_again(TimeWindow window, const RecordBatch<T>& batch, std::size_t row) {
    Table& table = ended_->at(window.start);
    const EntryId id = add_row(table, batch.records[row], row);
    this->fire(table.key(id), window, table.value(id));
  }

  bool advance(TimeDomain domain, Timestamp now) override {
    if (domain != this->domain_) return false;
    this->clocks_[index_of(domain)] = now;
    for (const std::size_t limit = this->step_rows(); this->output_.size() < limit;) {
      if constexpr (can_share) {
        if (slices_ != nullptr && (assembling_ || open_->empty())) return assemble_next();
      }
      const auto start = open_->first();
      if (!start || !this->has_ended(windows_.starting_at(*start))) return drop_expired();
      if (!fire_some(windows_.starting_at(*start), limit)) break;
    }
    return true;
  }

  /// True once the window has fired for all of its keys. Each entry goes as it fires, so a checkpoint may come between.
  bool fire_some(TimeWindow window, std::size_t output_limit) {
    Table& table = open_->at(window.start);
    Table* kept = this->has_expired(window) ? nullptr : &ended_->at(window.start);
    const std::size_t last = std::min<std::size_t>(table.id_limit(), next_to_fire_ + this->step_timers);
    for (; next_to_fire_ < last && this->output_.size() < output_limit; ++next_to_fire_) {
      if (!table.is_live(next_to_fire_)) continue;
      const Key& key = table.key(next_to_fire_);
      this->fire(key, window, table.value(next_to_fire_));
      if (kept != nullptr) kept->insert(key, hash_key(key), std::move(table.mutate(next_to_fire_)));
      table.discard(next_to_fire_);
    }
    if (!table.empty()) return false;
    open_->drop(window.start);
    links_.erase(window.start);
    next_to_fire_ = 0;
    return true;
  }

  bool drop_expired() {
    while (!ended_->empty() && this->has_expired(windows_.starting_at(*ended_->first())))
      ended_->drop(*ended_->first());
    return false;
  }

  /// Adds slices to the next window that has ended, for about one step. False if no such window is left.
  bool assemble_next() {
    if (!assembling_) {
      const auto first = slices_->first();
      const auto next = first ? std::optional(windows_.first_ending_after(*first, assembled_through_)) : std::nullopt;
      if (!next || !this->has_ended(*next)) {
        assembled_through_ = this->passed(this->domain_);
        return false;
      }
      assembling_ = next;
      next_slice_ = *first;
    }
    const TimeWindow window = *assembling_;
    for (std::size_t merged = 0; merged < 16 * this->step_timers;) {
      const auto slice = slices_->first(next_slice_);
      if (!slice || *slice >= window.end) {
        assembled_through_ = window.max_timestamp();
        assembling_.reset();
        break;
      }
      merged += merge_table(slices_->at(*slice), open_->at(window.start));
      if (*slice < window.start + windows_.slide()) slices_->drop(*slice);  // No later window has it.
      next_slice_ = *slice + 1;
    }
    return true;
  }

  std::size_t merge_table(const Table& from, Table& into) {
    from.for_each([&](EntryId source) {
      const std::uint64_t hash = hash_key(from.key(source));
      const EntryId id = into.find(from.key(source), hash);
      if (id == no_entry) {
        into.insert(from.key(source), hash, from.value(source));
      } else {
        this->fold_.merge(into.mutate(id), Accumulator(from.value(source)));
      }
    });
    return from.size();
  }

  /// Slices do not record which of their windows have fired: only the watermark does, once all have.
  [[nodiscard]] Pause firing_pause() const override { return slices_ != nullptr ? Pause::output : Pause::safe_point; }

  bool drain() override { return advance(this->domain_, max_timestamp); }

  [[nodiscard]] Timestamp next_wake_up() const override {
    return in_event_time() || open_->empty() ? max_timestamp : windows_.starting_at(*open_->first()).end;
  }

  AlignedWindows windows_;
  Tables* open_ = nullptr;
  /// Windows that have fired and still take late records.
  Tables* ended_ = nullptr;
  EntryId next_to_fire_ = 0;
  /// For each open window, its keys' entries by their ids in the next window, which saves all lookups but one for a
  /// record in many windows. It is filled as records come, and windows go in order, so it is never stale.
  std::map<Timestamp, std::vector<EntryId>> links_;
  /// Each row's entry in the window that it was last added to.
  std::vector<EntryId> ids_;
  TimeRange batch_times_;

  /// Null unless windows share their slices.
  Tables* slices_ = nullptr;
  Timestamp assembled_through_ = min_timestamp;
  std::optional<TimeWindow> assembling_;
  Timestamp next_slice_ = 0;
};

}  // namespace weir::detail
