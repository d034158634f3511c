#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <weir/operators/typed/window_assigners.hpp>
#include <weir/operators/typed/window_operator.hpp>
#include <weir/operators/typed/window_store.hpp>

namespace weir::detail {

/// Tumbling and sliding windows that fire when they end. All keys share each window, so none needs a timer.
///
/// Sliding windows with a commutative fold keep each record once, in its slice. A window is then put together from
/// its slices just before it fires.
template <class Logic>
class AlignedWindowOperator final : public WindowOperator<Logic> {
  using Base = WindowOperator<Logic>;
  using typename Base::Accumulator;
  using typename Base::Key;
  using typename Base::T;
  using Store = WindowStore<Key, Accumulator>;
  using Window = typename Store::Window;
  using Slice = AlignedWindows::Slice;
  static constexpr bool can_share = Commutative<typename Logic::Fold> && MergeableFold<typename Logic::Fold>;

  /// Neighbouring rows of one slice, which are added to each of its windows together.
  struct Run {
    T* records;  ///< Of the whole batch.
    std::size_t begin;
    std::size_t end;
  };

 public:
  AlignedWindowOperator(Logic logic, AlignedWindows windows)
      : Base(std::move(logic), windows.domain()), windows_(windows) {}

 private:
  void start() override {
    OperatorState& state = this->context().state();
    // A job with other windows must not take these for its own.
    const std::string shape = windows_.describe();
    open_.emplace(state, "open " + shape);
    ended_.emplace(state, "ended " + shape);
    if (can_share && windows_.size() > windows_.slide() && in_event_time() && this->lateness_.allowed.count() == 0) {
      slices_.emplace(state, "slices of " + shape);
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
      const Run run{batch.records.data(), row, end_of_run(batch, row, slice.times)};
      add_to_ended_windows(batch, run, slice, add_to_open_windows(run, slice));
      row = run.end;
    }
    return row;
  }

  [[nodiscard]] std::size_t end_of_run(const RecordBatch<T>& batch, std::size_t row, TimeWindow times) const {
    const std::size_t rows = batch.size();
    if (!in_event_time() || (times.start <= batch_times_.least && batch_times_.greatest < times.end)) return rows;
    const Timestamp* stamps = batch.timestamps.data();
    while (row < rows && times.start <= stamps[row] && stamps[row] < times.end) ++row;
    return row;
  }

  /// Returns the index of the slice's first window that is left.
  std::int64_t add_to_open_windows(Run run, const Slice& slice) {
    const Window* next = nullptr;
    for (std::int64_t index = 0; index < slice.window_count; ++index) {
      const TimeWindow times = windows_.window_of(slice, index);
      if (this->has_ended(times)) return index;
      if (slices_) {
        add_by_key(*slices_, slices_->at(slice.times.start, run.end - run.begin), run);
        break;
      }
      Window& window = open_->at(times.start, run.end - run.begin);
      if (window.table != nullptr && next != nullptr && next->table != nullptr) {
        add_by_links(window, *next, run);
      } else {
        add_by_key(*open_, window, run);
      }
      next = &window;
    }
    return slice.window_count;
  }

  void add_by_key(Store& store, Window& window, Run run) {
    if (window.table == nullptr) {
      for (std::size_t row = run.begin; row < run.end; ++row) add_row(store, window, run.records[row], row);
      return;
    }
    auto& table = *window.table;
    this->batch_keys_.look_up(table, run.begin, run.end, [&, ids = ids_.data()](std::size_t row, EntryId id) {
      if (id != no_entry) [[likely]] {
        this->fold_.add(table.mutate(id), run.records[row]);
      } else {
        id = add_row(store, window, run.records[row], row);
      }
      ids[row] = id;
    });
  }

  /// Rows that have just been added to the next window follow links from their entries there, so that a record is
  /// looked up once however many windows it has. Windows go in order, so a link is never stale.
  void add_by_links(Window& window, const Window& next, Run run) {
    auto& table = *window.table;
    window.links.resize(next.table->id_limit(), no_entry);
    EntryId* links = window.links.data();
    EntryId* ids = ids_.data();
    for (std::size_t row = run.begin; row < run.end; ++row) {
      EntryId& link = links[ids[row]];
      if (link != no_entry) [[likely]] {
        this->fold_.add(table.mutate(link), run.records[row]);
      } else {
        link = add_row(*open_, window, run.records[row], row);
      }
      ids[row] = link;
    }
  }

  [[gnu::noinline]] EntryId add_row(Store& store, Window& window, const T& record, std::size_t row) {
    return store.upsert(
        window, this->batch_keys_.key(row), this->batch_keys_.hash(row), [&] { return this->fold_.start(record); },
        [&](Accumulator& total) { this->fold_.add(total, record); });
  }

  /// Each late record fires again the windows from `first` on that still take it.
  void add_to_ended_windows(const RecordBatch<T>& batch, Run run, const Slice& slice, std::int64_t first) {
    const auto takes = [&](std::int64_t index) {
      return index < slice.window_count && !this->has_expired(windows_.window_of(slice, index));
    };
    if (first > 0 && !takes(first)) return;
    for (std::size_t row = run.begin; row < run.end; ++row) {
      std::int64_t index = first;
      for (; takes(index); ++index) {
        const TimeWindow times = windows_.window_of(slice, index);
        Window& window = ended_->at(times.start, 1);
        const EntryId id = add_row(*ended_, window, run.records[row], row);
        this->fire(this->batch_keys_.key(row), times, ended_->value(window, id));
      }
      if (index == 0) this->reject_if_late(run.records[row], this->time_of(batch, row));
    }
  }

  bool advance(TimeDomain domain, Timestamp now) override {
    if (domain != this->domain_) return false;
    this->clocks_[index_of(domain)] = now;
    const std::size_t limit = this->step_rows();
    std::size_t work = 0;
    const auto has_room = [&] { return ++work < this->step_timers && this->output_.size() < limit; };
    while (has_room()) {
      if constexpr (can_share) {
        if (slices_ && (assembling_ || open_->empty())) {
          if (!assemble(work)) return false;
          continue;
        }
      }
      if (open_->empty() || !this->has_ended(windows_.starting_at(open_->first_start()))) return drop_expired();
      fire_first(has_room);
    }
    return true;
  }

  /// Each entry goes as it fires, so that a checkpoint may come between two steps.
  void fire_first(const auto& has_room) {
    const TimeWindow times = windows_.starting_at(open_->first_start());
    Window* kept = this->has_expired(times) ? nullptr : &ended_->at(times.start, Store::size_of(*open_->first()));
    open_->take_from_first([&](const Key& key, Accumulator& contents) {
      this->fire(key, times, contents);
      if (kept != nullptr) {
        ended_->upsert(
            *kept, key, hash_key(key), [&] { return std::move(contents); }, [](Accumulator& /*none*/) {});
      }
      return has_room();
    });
  }

  bool drop_expired() {
    while (!ended_->empty() && this->has_expired(windows_.starting_at(ended_->first_start()))) ended_->drop_first();
    return false;
  }

  /// Adds one more slice to the next window that has ended, and counts the work. False if no such window is left.
  bool assemble(std::size_t& work) {
    if (!assembling_) {
      if (!slices_->empty()) assembling_ = windows_.first_ending_after(slices_->first_start(), assembled_through_);
      if (!assembling_ || !this->has_ended(*assembling_)) {
        assembling_.reset();
        assembled_through_ = this->passed(this->domain_);
        return false;
      }
      next_slice_ = min_timestamp;
    }
    const Window* slice = slices_->first(next_slice_);
    if (slice == nullptr || slice->start >= assembling_->end) {
      assembled_through_ = std::exchange(assembling_, std::nullopt)->max_timestamp();
      return true;
    }
    work += Store::size_of(*slice);
    merge(*slice, open_->at(assembling_->start, Store::size_of(*slice)));
    next_slice_ = slice->start + 1;
    if (slice->start < assembling_->start + windows_.slide()) slices_->drop_first();  // No later window has it.
    return true;
  }

  void merge(const Window& slice, Window& into) {
    slices_->for_each(slice, [&](const Key& key, const Accumulator& part) {
      open_->upsert(
          into, key, hash_key(key), [&] { return part; },
          [&](Accumulator& total) { this->fold_.merge(total, Accumulator(part)); });
    });
  }

  /// Slices do not record which of their windows have fired: only the watermark does, once all have.
  [[nodiscard]] Pause firing_pause() const override { return slices_ ? Pause::output : Pause::safe_point; }

  bool drain() override { return advance(this->domain_, max_timestamp); }

  [[nodiscard]] Timestamp next_wake_up() const override {
    return in_event_time() || open_->empty() ? max_timestamp : windows_.starting_at(open_->first_start()).end;
  }

  AlignedWindows windows_;
  std::optional<Store> open_;
  /// Windows that have fired and still take late records.
  std::optional<Store> ended_;
  /// Each row's entry in the table that it was last added to.
  std::vector<EntryId> ids_;
  TimeRange batch_times_;

  /// Only if windows share their slices.
  std::optional<Store> slices_;
  Timestamp assembled_through_ = min_timestamp;
  std::optional<TimeWindow> assembling_;
  Timestamp next_slice_ = 0;
};

}  // namespace weir::detail
