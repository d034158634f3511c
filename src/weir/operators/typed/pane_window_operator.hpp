#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <weir/operators/typed/panes.hpp>
#include <weir/operators/typed/timer_queue.hpp>
#include <weir/operators/typed/window_assigners.hpp>
#include <weir/operators/typed/window_operator.hpp>

namespace weir::detail {

/// Windows that differ from key to key, or fire as a trigger says: sessions, count and global windows, users' own.
///
/// A pane has one entry in each domain's queue, for the first moment at which it may need attention. A session that
/// grows leaves its entry where it is, and is queued afresh when that comes up, so most records touch no timer.
template <class Logic, class Assigner, class W>
class PaneWindowOperator final : public WindowOperator<Logic> {
  using Base = WindowOperator<Logic>;
  using typename Base::Accumulator;
  using typename Base::Key;
  using typename Base::T;
  using Pane = detail::Pane<Accumulator, W>;
  using Panes = detail::Panes<Pane>;
  static constexpr bool merging = MergingAssigner<Assigner>;
  static constexpr bool global = std::is_same_v<Assigner, GlobalWindows>;
  static constexpr std::array domains{TimeDomain::event_time, TimeDomain::processing_time};

  struct WakeUp {
    Timestamp time;
    /// The pane's window when it was queued.
    TimeWindow window;
    EntryId id;
  };

 public:
  PaneWindowOperator(Logic logic, Assigner assigner, W trigger)
      : Base(std::move(logic), assigner.domain()), assigner_(std::move(assigner)), trigger_(std::move(trigger)) {}

 private:
  void start() override {
    table_ = &this->context().state().template keyed<Key, Panes>("panes");
    table_->for_each([this](EntryId id) {
      table_->value(id).for_each([&](const Pane& restored) {
        Pane& pane = const_cast<Pane&>(restored);
        pane.queued = no_times;
        schedule(pane, id);
      });
    });
    Base::start();
  }

  /// For reading, or changing only `queued`, which a restore does not read.
  [[nodiscard]] Panes& unsaved(EntryId id) const { return const_cast<Panes&>(table_->value(id)); }

  std::size_t process_rows(int /*input*/, BatchPtr& untyped, std::size_t row) override {
    RecordBatch<T>& batch = records_of<T>(*untyped);
    if (row == 0) {
      if (!global && this->domain_ == TimeDomain::event_time) this->require_timestamps(batch, "an event-time window");
      this->batch_keys_.load(batch.records);
    }
    this->read_clocks();
    // A block is finished even if the output fills, so its size bounds the excess.
    for (const std::size_t limit = this->step_rows(); row < batch.size() && this->output_.size() < limit;) {
      const std::size_t end = std::min(batch.size(), row + limit);
      this->batch_keys_.look_up(*table_, row, end, [&](std::size_t at, EntryId id) {
        if (!extend_last(batch, at, id)) add(batch, at, id);
      });
      row = end;
    }
    return row;
  }

  /// The common case for sessions: the record falls in its key's last one, which just waits for its end, and whose
  /// entry in the queue can stay. False if it is another case.
  [[gnu::always_inline]] bool extend_last([[maybe_unused]] const RecordBatch<T>& batch,
                                          [[maybe_unused]] std::size_t row, [[maybe_unused]] EntryId id) {
    if constexpr (merging && std::is_same_v<W, WindowEndTrigger> &&
                  requires { assigner_.window_of(batch.records[row], 0); }) {
      if (id == no_entry) return false;
      const TimeWindow window = assigner_.window_of(batch.records[row], this->time_of(batch, row));
      Pane& last = table_->mutate(id).last();
      if (window.start < last.window.start || window.start > last.window.end || last.ended) return false;
      last.window.end = std::max(last.window.end, window.end);
      this->fold_.add(*last.contents, batch.records[row]);
      return true;
    }
    return false;
  }

  [[gnu::noinline]] void add(RecordBatch<T>& batch, std::size_t row, EntryId id) {
    if (id == no_entry) {
      id = table_->find_or_insert(this->batch_keys_.key(row), this->batch_keys_.hash(row)).id;
    }
    Panes& panes = table_->mutate(id);
    T& record = batch.records[row];
    const Timestamp time = this->time_of(batch, row);
    assigned_.clear();
    assigner_.assign(std::as_const(record), time, assigned_);
    bool taken = false;
    for (const TimeWindow window : assigned_) {
      Pane* pane = pane_for(panes, window);
      if (pane == nullptr) continue;
      taken = true;
      if (pane->contents) {
        this->fold_.add(*pane->contents, record);
      } else {
        pane->contents = this->fold_.start(record);
      }
      pane->ended = !global && this->has_ended(pane->window);
      TriggerContext context = context_of(*pane);
      obey(pane->trigger.on_element(std::as_const(record), batch.timestamp(row), context), *pane, id);
      settle(panes, pane, id);
    }
    if (!taken) this->reject_if_late(record, time);
    erase_if_empty(id);
  }

  /// The pane that takes a record for this window, made or merged as needed. Null if that has expired.
  Pane* pane_for(Panes& panes, TimeWindow window) {
    Pane* first = first_from(panes, window);
    if constexpr (merging) {
      if (first != nullptr && first->window.start <= window.end) return merge(panes, first, window);
    } else {
      if (first != nullptr && first->window == window) return first;
    }
    if (!global && this->has_expired(window)) return nullptr;
    return &panes.insert(Pane{window, std::nullopt, false, trigger_});
  }

  static Pane* first_from(Panes& panes, TimeWindow window) {
    return merging ? panes.first_reaching(window.start) : panes.first_from(window);
  }

  /// The earlier panes that the window reaches go into the last that it does.
  Pane* merge(Panes& panes, Pane* first, TimeWindow window) {
    while (first->window.end < window.end) {
      Pane* next = panes.first_reaching(first->window.end + 1);
      if (next == nullptr || next->window.start > window.end) break;
      Pane earlier = panes.extract(*first);
      absorb(*next, earlier);
      first = next;
    }
    first->window = {std::min(first->window.start, window.start), std::max(first->window.end, window.end)};
    return first;
  }

  void absorb(Pane& into, Pane& earlier) {
    into.window.start = earlier.window.start;
    if (into.contents && earlier.contents) this->fold_.merge(*earlier.contents, std::move(*into.contents));
    if (earlier.contents) into.contents = std::move(earlier.contents);
    merge_triggers(into.trigger, earlier.trigger);
    for (std::size_t domain = 0; domain < domains.size(); ++domain) {
      into.timers[domain] = earliest_set(into.timers[domain], earlier.timers[domain]);
      into.queued[domain] = earliest_set(into.queued[domain], earlier.queued[domain]);
    }
  }

  [[nodiscard]] TriggerContext context_of(Pane& pane) const {
    return {pane.window, pane.ended, this->clocks_, pane.timers};
  }

  void obey(TriggerResult result, Pane& pane, EntryId id) {
    if (fires(result) && pane.contents) this->fire(table_->key(id), pane.window, *pane.contents);
    if (purges(result)) pane.contents.reset();
  }

  /// Queues the pane. A global one never expires, so it goes as soon as it is no different from a new one.
  void settle(Panes& panes, Pane* pane, EntryId id) {
    if (global && !pane->contents && pane->timers == no_times && keys_equal(pane->trigger, trigger_)) {
      panes.extract(*pane);
    } else {
      schedule(*pane, id);
    }
  }

  void erase_if_empty(EntryId id) {
    if (table_->value(id).empty()) table_->erase(id);
  }

  /// When the pane next needs attention in that domain, or min_timestamp.
  [[nodiscard]] Timestamp due_time(const Pane& pane, TimeDomain domain) const {
    const Timestamp timer = pane.timers[index_of(domain)];
    if (global || domain != this->domain_) return timer;
    const Timestamp last = pane.window.max_timestamp();
    return earliest_set(timer, pane.ended ? this->expiry_of(last) : last);
  }

  void schedule(Pane& pane, EntryId id) {
    for (const TimeDomain domain : domains) {
      const Timestamp due = due_time(pane, domain);
      Timestamp& queued = pane.queued[index_of(domain)];
      if (due == min_timestamp || (queued != min_timestamp && queued <= due)) continue;
      queued = due;
      queues_[index_of(domain)].push({due, pane.window, id});
    }
  }

  /// Null if the entry is stale.
  [[nodiscard]] Pane* pane_of(const WakeUp& wake_up, TimeDomain domain) const {
    if (!table_->is_live(wake_up.id)) return nullptr;
    Panes& panes = unsaved(wake_up.id);
    Pane* pane = first_from(panes, wake_up.window);
    return pane != nullptr && pane->queued[index_of(domain)] == wake_up.time ? pane : nullptr;
  }

  /// Moves each entry to the time at which its pane is really due.
  void postpone(std::vector<WakeUp>& wake_ups, TimeDomain domain) const {
    for (const WakeUp& wake_up : wake_ups) {
      const auto* panes = reinterpret_cast<const char*>(&table_->value(wake_up.id));
      __builtin_prefetch(panes);
      __builtin_prefetch(panes + sizeof(Panes) - 1);
    }
    std::size_t kept = 0;
    for (const WakeUp wake_up : wake_ups) {
      Pane* pane = pane_of(wake_up, domain);
      if (pane == nullptr) continue;
      const Timestamp due = pane->queued[index_of(domain)] = due_time(*pane, domain);
      if (due != min_timestamp) wake_ups[kept++] = {due, pane->window, wake_up.id};
    }
    wake_ups.resize(kept);
  }

  bool advance(TimeDomain domain, Timestamp now) override {
    this->read_clocks();
    this->clocks_[index_of(domain)] = now;
    const auto review = [&](std::vector<WakeUp>& wake_ups) { postpone(wake_ups, domain); };
    const std::size_t limit = this->step_rows();
    for (std::size_t woken = 0; woken < this->step_timers && this->output_.size() < limit; ++woken) {
      const auto wake_up = queues_[index_of(domain)].pop_due(this->passed(domain), review);
      if (!wake_up) return false;
      if (Pane* pane = pane_of(*wake_up, domain)) wake(pane, *wake_up, domain);
    }
    return true;
  }

  /// Handles one event. Of those at one time, the window's end comes first and its expiry last.
  void wake(Pane* pane, const WakeUp& wake_up, TimeDomain domain) {
    Panes& panes = table_->mutate(wake_up.id);
    pane->queued[index_of(domain)] = min_timestamp;
    const bool own_clock = !global && domain == this->domain_;
    Timestamp& timer = pane->timers[index_of(domain)];
    const auto timer_is_due = [&] { return timer != min_timestamp && timer <= wake_up.time; };
    if (own_clock && !pane->ended && pane->window.max_timestamp() <= wake_up.time) {
      end_window(*pane, wake_up.id);
    } else if (timer_is_due()) {
      const Timestamp time = std::exchange(timer, min_timestamp);
      TriggerContext context = context_of(*pane);
      obey(trigger_on_timer(pane->trigger, domain, time, context), *pane, wake_up.id);
    }
    if (own_clock && !timer_is_due() && this->expiry_of(pane->window.max_timestamp()) <= wake_up.time) {
      panes.extract(*pane);
    } else {
      settle(panes, pane, wake_up.id);
    }
    erase_if_empty(wake_up.id);
  }

  TriggerResult end_window(Pane& pane, EntryId id) {
    pane.ended = true;
    TriggerContext context = context_of(pane);
    const TriggerResult result = trigger_on_window_end(pane.trigger, context);
    obey(result, pane, id);
    return result;
  }

  /// A global window whose trigger ignores its end stays, as records may still follow the last watermark.
  bool drain() override {
    if (!global) return advance(this->domain_, max_timestamp);
    const std::size_t limit = this->step_rows();
    for (std::size_t seen = 0; drained_ < table_->id_limit(); ++seen, ++drained_) {
      if (seen == this->step_timers || this->output_.size() >= limit) return true;
      if (!table_->is_live(drained_) || unsaved(drained_).last().ended) continue;
      if (end_window(table_->mutate(drained_).last(), drained_) != TriggerResult::wait) table_->erase(drained_);
    }
    drained_ = 0;
    return false;
  }

  [[nodiscard]] Timestamp next_wake_up() const override {
    return saturating_add(queues_[index_of(TimeDomain::processing_time)].next_wake_up(), 1);
  }

  Assigner assigner_;
  W trigger_;
  /// Each key has at least one pane, and they are in order of window.
  KeyedTable<Key, Panes>* table_ = nullptr;
  std::array<TimerQueue<WakeUp>, 2> queues_;
  std::vector<TimeWindow> assigned_;
  EntryId drained_ = 0;
};

}  // namespace weir::detail
