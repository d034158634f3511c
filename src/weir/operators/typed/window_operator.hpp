#pragma once

#include <string>
#include <utility>

#include <weir/operators/typed/function_contexts.hpp>
#include <weir/operators/typed/record_operators.hpp>
#include <weir/operators/typed/triggers.hpp>
#include <weir/operators/typed/window_folds.hpp>

namespace weir::detail {

struct Lateness {
  /// How long an event-time window goes on taking records after its end.
  Duration allowed{0};
  /// Where records go that are later still. If it is empty they are counted and dropped.
  std::string side_output;
};

/// The parts of a windowing that its operator needs, whichever that is. `function` is called as
/// `void(const FoldResult<Fold>&, WindowContext<Key, Out>&)`.
template <class T, class Selector, class FoldType, class OutType, class F>
struct WindowLogic {
  using Record = T;
  using KeySelector = Selector;
  using Key = KeyOf<Selector, T>;
  using Fold = FoldType;
  using Out = OutType;
  using Function = F;

  Selector selector;
  Fold fold;
  F function;
  Lateness lateness;
};

/// What the window operators share: their clocks, lateness, and emitting a window's result.
template <class Logic>
class WindowOperator : public FunctionOperator<typename Logic::Function> {
 protected:
  using T = typename Logic::Record;
  using Key = typename Logic::Key;
  using Accumulator = typename Logic::Fold::Accumulator;

  WindowOperator(Logic logic, TimeDomain domain)
      : FunctionOperator<typename Logic::Function>(std::move(logic.function)),
        batch_keys_(std::move(logic.selector)),
        fold_(std::move(logic.fold)),
        domain_(domain),
        lateness_(domain == TimeDomain::event_time ? std::move(logic.lateness) : Lateness{}) {}

  void start() override {
    this->keys().template set_key_type<Key>();
    FunctionOperator<typename Logic::Function>::start();
  }

  /// Call at the start of each step over records.
  void read_clocks() { clocks_ = {this->watermark(), this->context().now()}; }
  /// The last time in that domain for which no more records are expected: a millisecond of processing time is open
  /// until the next has begun.
  [[nodiscard]] Timestamp passed(TimeDomain domain) const {
    const Timestamp now = clocks_[index_of(domain)];
    return domain == TimeDomain::event_time || now == max_timestamp ? now : now - 1;
  }
  [[nodiscard]] bool has_ended(TimeWindow window) const { return window.max_timestamp() <= passed(domain_); }
  [[nodiscard]] Timestamp expiry_of(Timestamp last) const { return saturating_add(last, lateness_.allowed.count()); }
  [[nodiscard]] bool has_expired(TimeWindow window) const {
    return expiry_of(window.max_timestamp()) <= passed(domain_);
  }
  /// The time by which a row gets its windows.
  [[nodiscard]] Timestamp time_of(const TimedBatch& batch, std::size_t row) const {
    return domain_ == TimeDomain::event_time ? batch.timestamp(row) : clocks_[index_of(domain_)];
  }

  /// For a record that no window took. One that fell between windows in good time is not late.
  void reject_if_late(T& record, Timestamp time) {
    if (domain_ == TimeDomain::event_time && expiry_of(time) <= passed(domain_)) {
      this->reject_late(lateness_.side_output, record, time);
    }
  }

  void fire(const Key& key, TimeWindow window, const Accumulator& contents) {
    if (this->keys().has_tables()) this->keys().select(key);
    this->set_timestamp(window.max_timestamp());
    WindowContext<Key, typename Logic::Out> context({output_.pending, *this}, key, window);
    this->function_(fold_.result(contents), context);
    output_.stamp(window.max_timestamp());
  }

  BatchPtr take_output() final { return output_.take(); }

  BatchKeys<T, typename Logic::KeySelector> batch_keys_;
  typename Logic::Fold fold_;
  TimeDomain domain_;
  Lateness lateness_;
  DomainTimes clocks_ = no_times;
  RecordBuffer<typename Logic::Out> output_;
};

}  // namespace weir::detail
