#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weir/operators/typed/function_contexts.hpp>
#include <weir/operators/typed/record_operators.hpp>

namespace weir::detail {

/// One input of a process function: its records' type and how they are keyed.
template <class T, class Selector = Unkeyed>
struct ProcessInput {
  using Record = T;
  using Key = KeyOf<Selector, T>;
  static constexpr bool keyed = true;
  template <class Out>
  using Context = KeyedContext<Key, Out>;

  Selector selector;
  bool broadcast = false;
};

template <class T>
struct ProcessInput<T, Unkeyed> {
  using Record = T;
  static constexpr bool keyed = false;
  template <class Out>
  using Context = ProcessContext<Out>;

  Unkeyed selector;
  bool broadcast = false;
};

template <class F, class Context>
concept ReceivesTimers = requires(F& function, Context& context) { function.on_timer(Timestamp{}, context); };

/// Runs a function that may emit any number of records, use keyed state and set timers. With one input it calls the
/// function itself, and with two its `process_first` and `process_second`. If any input is keyed, the first is.
template <class Out, class F, class First, class... Second>
class ProcessOperator final : public FunctionOperator<F> {
 public:
  ProcessOperator(F function, First first, Second... second)
      : FunctionOperator<F>(std::move(function)), inputs_(std::move(first), std::move(second)...) {}

  /// Over blocking edges, a function sees all of the broadcast input first.
  [[nodiscard]] int first_input() const override { return std::get<sizeof...(Second)>(inputs_).broadcast ? 1 : 0; }

 private:
  static constexpr bool has_timers = First::keyed && ReceivesTimers<F, typename First::template Context<Out>>;
  static constexpr bool needs_key_scope = First::keyed && (has_timers || Opens<F>);
  static_assert(
      has_timers || !requires { &F::on_timer; },
      "on_timer needs a keyed stream, and is void on_timer(weir::Timestamp, weir::KeyedContext<Key, Out>&)");

  void start() override {
    if constexpr (needs_key_scope) this->keys().template set_key_type<typename First::Key>();
    if constexpr (has_timers) {
      for (const TimeDomain domain : {TimeDomain::event_time, TimeDomain::processing_time}) {
        timers_[index_of(domain)].emplace(this->context().state(), domain, this->keys().key_layout("timers"));
      }
    }
    FunctionOperator<F>::start();
  }

  std::size_t process_rows([[maybe_unused]] int input, BatchPtr& batch, std::size_t row) override {
    if constexpr (sizeof...(Second) > 0) {
      if (input == 1) return run<1>(*batch, row);
    }
    return run<0>(*batch, row);
  }

  template <std::size_t Index>
  std::size_t run(Batch& untyped, std::size_t row) {
    using Input = std::tuple_element_t<Index, std::tuple<First, Second...>>;
    const Input& input = std::get<Index>(inputs_);
    auto& batch = records_of<typename Input::Record>(untyped);
    const std::size_t rows = batch.size();
    if constexpr (needs_key_scope && Input::keyed) {
      const auto key_of = [&](std::size_t at) -> decltype(auto) {
        return select_key(input.selector, batch.records[at]);
      };
      if (row == 0) this->keys().load(rows, key_of);
    }
    this->runtime().set_in_broadcast_input(input.broadcast);
    this->set_timestamp(min_timestamp);
    const bool timed = !batch.timestamps.empty();
    ProcessContext<Out> context(output_.pending, *this);
    for (const std::size_t limit = this->step_rows(); row < rows && output_.size() < limit; ++row) {
      if (timed) this->set_timestamp(batch.timestamps[row]);
      auto&& record = batch.records[row];
      if constexpr (Input::keyed) {
        if constexpr (needs_key_scope) this->keys().select_row(row);
        // The key may refer into the record, which must therefore stay as it is.
        const auto& key = select_key(input.selector, record);
        typename Input::template Context<Out> keyed(context, key, timers_);
        call<Index>(std::as_const(record), keyed);
      } else {
        call<Index>(record, context);
      }
      if (timed) output_.stamp(this->timestamp());
    }
    this->runtime().set_in_broadcast_input(false);
    return row;
  }

  template <std::size_t Index>
  void call(auto& record, auto& context) {
    if constexpr (sizeof...(Second) == 0) {
      hand_over(this->function_, record, context);
    } else if constexpr (Index == 0) {
      this->function_.process_first(std::as_const(record), context);
    } else {
      this->function_.process_second(std::as_const(record), context);
    }
  }

  bool advance([[maybe_unused]] TimeDomain domain, [[maybe_unused]] Timestamp now) override {
    if constexpr (has_timers) {
      const std::size_t limit = this->step_rows();
      for (std::size_t fired = 0; fired < this->step_timers && output_.size() < limit; ++fired) {
        const auto due = timers_[index_of(domain)]->pop_due(now);
        if (!due) return false;
        fire(domain, *due);
      }
    }
    return has_timers;
  }

  void fire(TimeDomain domain, const TimerService::Due& due) {
    const auto key = ErasedKey::read<typename First::Key>(due.key);
    this->keys().select_bytes(due.key);
    this->set_timestamp(domain == TimeDomain::event_time ? due.time : min_timestamp);
    typename First::template Context<Out> context({output_.pending, *this}, key, timers_, domain);
    this->function_.on_timer(due.time, context);
    if (domain == TimeDomain::event_time) output_.stamp(due.time);
  }

  [[nodiscard]] Timestamp next_wake_up() const override {
    return has_timers ? timers_[index_of(TimeDomain::processing_time)]->next_wake_up() : max_timestamp;
  }

  BatchPtr take_output() override { return output_.take(); }

  std::tuple<First, Second...> inputs_;
  RecordBuffer<Out> output_;
  TimerServices timers_;
};

/// A base for a function that stands in for the user's, and passes on its hooks.
template <class F>
struct Wrapping {
  F function;

  void open(RuntimeContext& context) { open_function(function, context); }
  void close() { close_function(function); }
};

template <class F>
struct MapAsProcess : Wrapping<F> {
  void operator()(const auto& record, auto& out) { out.collect(std::invoke(this->function, record)); }
};

template <class F>
struct FilterAsProcess : Wrapping<F> {
  void operator()(const auto& record, auto& out) {
    if (std::invoke(this->function, record)) out.collect(record);
  }
};

/// A function for each of two inputs, as one.
template <class F1, class F2>
struct FunctionPair {
  F1 first;
  F2 second;

  void open(RuntimeContext& context) {
    open_function(first, context);
    open_function(second, context);
  }
  void process_first(const auto& record, auto& context) { first(record, context); }
  void process_second(const auto& record, auto& context) { second(record, context); }
  void close() {
    close_function(first);
    close_function(second);
  }
};

/// Gives a function one value for each key, to change in place.
template <class State, class F>
struct WithKeyedValue {
  F function;
  ValueState<State> state;

  void open(RuntimeContext& context) { state = context.value_state<State>("state"); }
  auto operator()(const auto& record) { return function(record, state.edit()); }
};

}  // namespace weir::detail
