#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <weir/api/data_stream.hpp>
#include <weir/api/field_aggregates.hpp>
#include <weir/api/windowed_stream.hpp>

namespace weir {

template <class L, class LeftSelector, class R, class RightSelector>
class IntervalJoin;

/// A stream whose records are divided by key. The functions that read it may use keyed state.
template <class T, class Selector>
class KeyedStream : public DataStream<T>, public detail::FieldAggregates<KeyedStream<T, Selector>, T> {
 public:
  using Key = detail::KeyOf<Selector, T>;

  KeyedStream(detail::Stream stream, Selector selector)
      : DataStream<T>(std::move(stream)), selector_(std::move(selector)) {}

  template <class F>
  auto map(F function) const {
    if constexpr (detail::Opens<F> && std::is_invocable_v<F&, const T&>) {
      return add<detail::Mapped<F, T>>("Map", detail::MapAsProcess<F>{{std::move(function)}});
    } else {
      return DataStream<T>::map(std::move(function));
    }
  }

  /// `Out(const T&, State&)`, with one State for each key, which starts as State().
  template <Serializable State, class F>
  auto map_with_state(F function) const {
    constexpr bool fits = std::is_invocable_v<F&, const T&, State&>;
    static_assert(fits, "map_with_state<State> takes a function Out(const T&, State&)");
    if constexpr (fits) return map(detail::WithKeyedValue<State, F>{std::move(function), {}});
  }

  template <class F>
  auto filter(F predicate) const {
    if constexpr (detail::Opens<F> && std::predicate<F&, const T&>) {
      return add<T>("Filter", detail::FilterAsProcess<F>{{std::move(predicate)}});
    } else {
      return DataStream<T>::filter(std::move(predicate));
    }
  }

  template <class Out, class F>
  auto flat_map(F function) const {
    constexpr bool fits = std::is_invocable_v<F&, const T&, KeyedContext<Key, Out>&>;
    static_assert(fits, "flat_map<Out> takes a function void(const T&, weir::Collector<Out>&)");
    if constexpr (fits) return add<Out>("Flat Map", std::move(function));
  }

  /// Like flat_map, with the key, timestamps, side outputs and timers.
  template <class Out, class F>
  auto process(F function) const {
    constexpr bool fits = std::is_invocable_v<F&, const T&, KeyedContext<Key, Out>&>;
    static_assert(fits, "process<Out> takes a function void(const T&, weir::KeyedContext<Key, Out>&)");
    if constexpr (fits) return add<Out>("KeyedProcess", std::move(function));
  }

  /// Emits the key's total so far for each record.
  template <class F>
  auto reduce(F function) const {
    return reduce_as("Keyed Reduce", std::move(function));
  }

  template <class Assigner>
  [[nodiscard]] auto window(Assigner assigner) const {
    constexpr bool fits = WindowAssigner<Assigner, T>;
    static_assert(fits, "window takes an assigner such as weir::TumblingEventTimeWindows::of(size)");
    if constexpr (fits) return window_with(std::move(assigner), detail::DefaultTrigger<Assigner>{});
  }
  /// Each `size` records of a key. A remainder is never emitted.
  [[nodiscard]] auto count_window(std::int64_t size) const {
    return window_with(GlobalWindows{}, PurgingTrigger::of(CountTrigger::of(size)));
  }
  /// At every `slide`-th record of a key, its last `size`.
  [[nodiscard]] auto count_window(std::int64_t size, std::int64_t slide) const {
    return window_with(GlobalWindows{}, CountTrigger::of(slide)).keep_last(size);
  }

  /// `.between(lower, upper).process<Out>(function)`
  template <class U, class OtherSelector>
  [[nodiscard]] IntervalJoin<T, Selector, U, OtherSelector> interval_join(
      const KeyedStream<U, OtherSelector>& other) const {
    return {*this, other};
  }

  template <class Other>
  [[nodiscard]] auto connect(const Other& other) const {
    return ConnectedStreams(this->untyped(), as_input(), other.untyped(), other.as_input());
  }

  /// For the other classes of the API.
  [[nodiscard]] detail::ProcessInput<T, Selector> as_input() const { return {selector_}; }

 private:
  friend class detail::FieldAggregates<KeyedStream, T>;

  template <class Out, class F>
  DataStream<Out> add(const char* name, F function) const {
    return detail::add_process<Out>(this->untyped(), name, std::move(function), as_input());
  }

  template <class F>
  auto reduce_as(const char* name, F function) const {
    constexpr bool fits = Combiner<F, T, T>;
    constexpr bool stores = Serializable<T>;
    static_assert(fits, "reduce takes a function T(T total, const T& next) or void(T& total, const T& next)");
    static_assert(stores, "reduce keeps records in state: use a plain struct, or specialise weir::Serde");
    if constexpr (fits && stores) {
      using Op = detail::ReduceOperator<T, Selector, F>;
      return DataStream<T>(this->untyped().transform(name, detail::factory_of<Op>(selector_, std::move(function))));
    }
  }

  template <class Assigner, class W>
  [[nodiscard]] WindowedStream<T, Selector, Assigner, W> window_with(Assigner assigner, W trigger) const {
    return {this->untyped(), selector_, std::move(assigner), std::move(trigger), {}};
  }

  Selector selector_;
};

}  // namespace weir
