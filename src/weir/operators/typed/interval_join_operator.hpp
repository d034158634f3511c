#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <weir/operators/typed/function_contexts.hpp>
#include <weir/operators/typed/record_operators.hpp>
#include <weir/operators/typed/timer_queue.hpp>

namespace weir::detail {

struct IntervalJoinSpec {
  /// A pair joins if the right time less the left time lies between these, inclusive.
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  /// For each input, where its late records go. If it is empty they are counted and dropped.
  std::array<std::string, 2> late_outputs;
};

/// The records of one key that may yet find a partner.
template <class L, class R>
struct JoinBuffers {
  std::tuple<std::multimap<Timestamp, L>, std::multimap<Timestamp, R>> sides;
  /// When the queue will next bring them up for cleaning. Any other entry for them there is stale.
  Timestamp queued = min_timestamp;
};

/// Calls `void(const L&, const R&, ProcessContext<Out>&)` for each pair, which carries the later of the two times.
template <class Out, class F, class L, class LeftSelector, class R, class RightSelector>
class IntervalJoinOperator final : public FunctionOperator<F> {
 public:
  IntervalJoinOperator(F function, LeftSelector left, RightSelector right, IntervalJoinSpec spec)
      : FunctionOperator<F>(std::move(function)),
        batch_keys_(std::move(left), std::move(right)),
        spec_(std::move(spec)) {}

 private:
  using Key = KeyOf<LeftSelector, L>;
  using Buffers = JoinBuffers<L, R>;
  struct Cleaning {
    Timestamp time;
    EntryId id;
  };

  void start() override {
    table_ = &this->context().state().template keyed<Key, Buffers>("buffers");
    table_->for_each([this](EntryId id) { clean(id, min_timestamp); });
    this->keys().template set_key_type<Key>();
    FunctionOperator<F>::start();
  }

  std::size_t process_rows(int input, BatchPtr& batch, std::size_t row) override {
    return input == 0 ? run<0>(records_of<L>(*batch), row) : run<1>(records_of<R>(*batch), row);
  }

  template <std::size_t Side, class T>
  std::size_t run(RecordBatch<T>& batch, std::size_t row) {
    auto& batch_keys = std::get<Side>(batch_keys_);
    if (row == 0) {
      this->require_timestamps(batch, "an interval join");
      batch_keys.load(batch.records);
    }
    const Timestamp watermark = this->watermark();
    for (const std::size_t limit = this->step_rows(); row < batch.size() && output_.size() < limit; ++row) {
      const Timestamp time = batch.timestamps[row];
      if (time < watermark) {
        this->reject_late(spec_.late_outputs[Side], batch.records[row], time);
        continue;
      }
      const auto entry = table_->find_or_insert(batch_keys.key(row), batch_keys.hash(row));
      if (this->keys().has_tables()) this->keys().select(table_->key(entry.id));
      join<Side>(batch.records[row], time, std::get<1 - Side>(entry.value.sides));
      auto& own = std::get<Side>(entry.value.sides);
      own.emplace_hint(own.end(), time, std::move(batch.records[row]));
      schedule(entry.value, entry.id, expiry_of<Side>(time));
    }
    return row;
  }

  template <std::size_t Side>
  void join(const auto& record, Timestamp time, const auto& others) {
    const Timestamp from = saturating_add(time, Side == 0 ? spec_.lower : -spec_.upper);
    const Timestamp to = saturating_add(time, Side == 0 ? spec_.upper : -spec_.lower);
    ProcessContext<Out> context(output_.pending, *this);
    for (auto other = others.lower_bound(from); other != others.end() && other->first <= to; ++other) {
      this->set_timestamp(std::max(time, other->first));
      if constexpr (Side == 0) {
        this->function_(record, other->second, context);
      } else {
        this->function_(other->second, record, context);
      }
      output_.stamp(this->timestamp());
    }
  }

  /// The watermark at which a record can have no more partners. One at the watermark itself is still taken.
  template <std::size_t Side>
  [[nodiscard]] Timestamp expiry_of(Timestamp time) const {
    const Timestamp last_partner = saturating_add(time, Side == 0 ? spec_.upper : -spec_.lower);
    return saturating_add(std::max(time, last_partner), 1);
  }

  void schedule(Buffers& buffers, EntryId id, Timestamp time) {
    if (buffers.queued != min_timestamp && buffers.queued <= time) return;
    buffers.queued = time;
    queue_.push({time, id});
  }

  template <std::size_t Side>
  void clean_side(Buffers& buffers, EntryId id, Timestamp watermark) {
    auto& side = std::get<Side>(buffers.sides);
    while (!side.empty() && expiry_of<Side>(side.begin()->first) <= watermark) side.erase(side.begin());
    if (!side.empty()) schedule(buffers, id, expiry_of<Side>(side.begin()->first));
  }

  void clean(EntryId id, Timestamp watermark) {
    Buffers& buffers = table_->mutate(id);
    buffers.queued = min_timestamp;
    clean_side<0>(buffers, id, watermark);
    clean_side<1>(buffers, id, watermark);
    if (buffers.queued == min_timestamp) table_->erase(id);
  }

  bool advance(TimeDomain domain, Timestamp now) override {
    if (domain != TimeDomain::event_time) return false;
    for (std::size_t cleaned = 0; cleaned < this->step_timers; ++cleaned) {
      const auto due = queue_.pop_due(now, [](std::vector<Cleaning>& /*bucket*/) {});
      if (!due) return false;
      if (table_->is_live(due->id) && table_->value(due->id).queued == due->time) clean(due->id, now);
    }
    return true;
  }

  BatchPtr take_output() override { return output_.take(); }

  std::tuple<BatchKeys<L, LeftSelector>, BatchKeys<R, RightSelector>> batch_keys_;
  IntervalJoinSpec spec_;
  KeyedTable<Key, Buffers>* table_ = nullptr;
  TimerQueue<Cleaning> queue_;
  RecordBuffer<Out> output_;
};

}  // namespace weir::detail
