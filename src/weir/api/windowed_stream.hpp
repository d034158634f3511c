#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include <weir/api/data_stream.hpp>
#include <weir/api/field_aggregates.hpp>
#include <weir/operators/typed/aligned_window_operator.hpp>
#include <weir/operators/typed/pane_window_operator.hpp>

namespace weir {
namespace detail {

template <class Assigner>
using DefaultTrigger = std::conditional_t<std::is_same_v<Assigner, GlobalWindows>, NeverTrigger, WindowEndTrigger>;

struct WindowSettings {
  Lateness lateness;
  std::size_t keep_last = std::numeric_limits<std::size_t>::max();
};

struct EmitResult {
  void operator()(const auto& result, auto& out) const { out.collect(result); }
};

template <class F>
struct ApplyAsProcess : Wrapping<F> {
  void operator()(const auto& records, auto& context) {
    if constexpr (std::is_invocable_v<F&, decltype(context.key()), TimeWindow, decltype(records), decltype(context)>) {
      this->function(context.key(), context.window(), records, context);
    } else {
      this->function(context.window(), records, context);
    }
  }
};

}  // namespace detail

/// A keyed stream divided into windows. The settings each return a new one; the functions add its operator.
template <class T, class Selector, class Assigner, class W, bool evicts = false>
class [[nodiscard]] WindowedStream
    : public detail::FieldAggregates<WindowedStream<T, Selector, Assigner, W, evicts>, T> {
 public:
  using Key = detail::KeyOf<Selector, T>;

  WindowedStream(detail::Stream stream, Selector selector, Assigner assigner, W trigger,
                 detail::WindowSettings settings)
      : stream_(std::move(stream)),
        selector_(std::move(selector)),
        assigner_(std::move(assigner)),
        trigger_(std::move(trigger)),
        settings_(std::move(settings)) {}

  /// Replaces the default trigger.
  template <class Other>
  auto trigger(Other trigger) const {
    constexpr bool fits = Trigger<Other, T>;
    static_assert(fits,
                  "a trigger is a plain struct with the member weir::TriggerResult "
                  "on_element(const T&, weir::Timestamp, weir::TriggerContext&)");
    static_assert(!MergingAssigner<Assigner> || MergeableTrigger<Other>,
                  "a trigger for session windows needs the member void merge(const Trigger& other)");
    if constexpr (fits) {
      return WindowedStream<T, Selector, Assigner, Other, evicts>(stream_, selector_, assigner_, trigger, settings_);
    }
  }

  /// Keeps each event-time window this long after its end, so that late records still join it and fire it again.
  WindowedStream allowed_lateness(Duration lateness) const {
    if (lateness.count() < 0) throw ConfigError("allowed_lateness cannot be negative");
    WindowedStream result = *this;
    result.settings_.lateness.allowed = lateness;
    return result;
  }

  /// Records that are too late go there, instead of being counted and dropped.
  WindowedStream side_output_late_data(const OutputTag<T>& tag) const {
    WindowedStream result = *this;
    result.settings_.lateness.side_output = tag.name;
    return result;
  }

  /// Each firing sees only the window's last `count` records, as with Flink's CountEvictor.
  WindowedStream<T, Selector, Assigner, W, true> keep_last(std::int64_t count) const {
    if (count < 1) throw ConfigError("a window must keep at least 1 record");
    return {stream_, selector_, assigner_, trigger_, {settings_.lateness, static_cast<std::size_t>(count)}};
  }

  // These three fold each record in as it comes. With a second function, `void(const Result&, WindowContext<Key,
  // Out>&)`, they pass each result to that.

  template <class Out = void, class F, class Then = detail::EmitResult>
  auto reduce(F function, Then then = {}) const {
    constexpr bool fits = Combiner<F, T, T>;
    static_assert(fits, "reduce takes a function T(T total, const T& next) or void(T& total, const T& next)");
    if constexpr (fits) return add<Out>(detail::ReduceFold<T, F>{std::move(function)}, std::move(then));
  }

  template <class Out = void, class F, class Then = detail::EmitResult>
  auto aggregate(F function, Then then = {}) const {
    constexpr bool fits = AggregateFunctionOf<F, T>;
    static_assert(fits,
                  "aggregate takes an object with Accumulator create_accumulator(), "
                  "void add(Accumulator&, const T&) and Result get_result(const Accumulator&)");
    if constexpr (fits) {
      return add<Out>(detail::AggregateFold<T, F>{std::move(function)}, std::move(then));
    }
  }

  template <class Out = void, class A, class F, class Then = detail::EmitResult>
  auto fold(A initial, F function, Then then = {}) const {
    constexpr bool fits = Combiner<F, A, T>;
    static_assert(fits,
                  "fold takes a first value of type A, and a function A(A total, const T& next) "
                  "or void(A& total, const T& next)");
    if constexpr (fits) {
      return aggregate<Out>(detail::FoldFunction<A, F>{std::move(initial), std::move(function)}, std::move(then));
    }
  }

  // These two keep the records, and see them all at each firing.

  template <class Out, class F>
  auto process(F function) const {
    constexpr bool fits = std::is_invocable_v<F&, const std::vector<T>&, WindowContext<Key, Out>&>;
    static_assert(fits,
                  "a window's process<Out> takes a function void(std::span<const T>, weir::WindowContext<Key, Out>&)");
    if constexpr (fits) return add<Out>(detail::ListFold<T>{}, std::move(function));
  }

  template <class Out, class F>
  auto apply(F function) const {
    constexpr bool fits =
        std::is_invocable_v<F&, const Key&, TimeWindow, const std::vector<T>&, WindowContext<Key, Out>&> ||
        std::is_invocable_v<F&, TimeWindow, const std::vector<T>&, WindowContext<Key, Out>&>;
    static_assert(fits,
                  "apply<Out> takes a function void(const Key&, weir::TimeWindow, std::span<const T>, "
                  "weir::Collector<Out>&), or the same without the key");
    if constexpr (fits) return process<Out>(detail::ApplyAsProcess<F>{{std::move(function)}});
  }

 private:
  friend class detail::FieldAggregates<WindowedStream, T>;

  template <class F>
  auto reduce_as(const char* /*name*/, F function) const {
    return reduce(std::move(function));
  }

  template <class Asked, class Fold, class F>
  auto add(Fold fold, F function) const {
    using Result = detail::FoldResult<Fold>;
    using Out = std::conditional_t<std::is_void_v<Asked>, Result, Asked>;
    constexpr bool defers = evicts || (MergingAssigner<Assigner> && !detail::MergeableFold<Fold>);
    constexpr bool stores = Serializable<std::conditional_t<defers, T, typename Fold::Accumulator>>;
    constexpr bool fits = std::is_invocable_v<F&, const Result&, WindowContext<Key, Out>&>;
    static_assert(stores, "a window's contents are state: use a plain struct, or specialise weir::Serde");
    static_assert(fits,
                  "the second function of reduce<Out>, aggregate<Out> or fold<Out> is "
                  "void(const Result&, weir::WindowContext<Key, Out>&)");
    if constexpr (stores && fits && defers) {
      return add_operator<Out>(detail::DeferredFold<T, Fold>{{}, std::move(fold), settings_.keep_last},
                               std::move(function));
    } else if constexpr (stores && fits) {
      return add_operator<Out>(std::move(fold), std::move(function));
    }
  }

  template <class Out, class Fold, class F>
  DataStream<Out> add_operator(Fold fold, F function) const {
    using Logic = detail::WindowLogic<T, Selector, Fold, Out, F>;
    Logic logic{selector_, std::move(fold), std::move(function), settings_.lateness};
    OperatorFactory make;
    if constexpr (std::is_same_v<Assigner, AlignedWindows> && std::is_same_v<W, WindowEndTrigger>) {
      make = detail::factory_of<detail::AlignedWindowOperator<Logic>>(std::move(logic), assigner_);
    } else {
      make = detail::factory_of<detail::PaneWindowOperator<Logic, Assigner, W>>(std::move(logic), assigner_, trigger_);
    }
    const detail::Stream result = stream_.transform("Window", std::move(make));
    return DataStream<Out>(std::is_same_v<Selector, detail::SingleKey> ? result.non_parallel() : result);
  }

  detail::Stream stream_;
  Selector selector_;
  Assigner assigner_;
  W trigger_;
  detail::WindowSettings settings_;
};

/// The key of windows over a whole stream, as in `WindowContext<NoKey, Out>`.
using NoKey = std::int8_t;

}  // namespace weir
