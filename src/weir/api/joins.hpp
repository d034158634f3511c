#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <weir/api/keyed_stream.hpp>
#include <weir/operators/typed/interval_join_operator.hpp>

namespace weir {
namespace detail {

template <class L, class R, class LeftSelector, class RightSelector>
struct EitherKey {
  LeftSelector left;
  RightSelector right;

  KeyOf<LeftSelector, L> operator()(const std::variant<L, R>& record) const {
    if (record.index() == 0) return select_key(left, std::get<0>(record));
    return select_key(right, std::get<1>(record));
  }
};

/// Parts a window's records into their two sides.
template <class L, class R, class F>
struct CoGroupAsProcess : Wrapping<F> {
  std::vector<L> left;
  std::vector<R> right;

  void operator()(const std::vector<std::variant<L, R>>& records, auto& context) {
    left.clear();
    right.clear();
    for (const auto& record : records) {
      record.index() == 0 ? left.push_back(std::get<0>(record)) : right.push_back(std::get<1>(record));
    }
    this->function(std::as_const(left), std::as_const(right), context);
  }
};

template <class F>
struct JoinAsCoGroup : Wrapping<F> {
  void operator()(const auto& lefts, const auto& rights, auto& context) {
    for (const auto& left : lefts) {
      for (const auto& right : rights) this->function(left, right, context);
    }
  }
};

template <class F>
struct CollectingPair : Wrapping<F> {
  void operator()(const auto& left, const auto& right, auto& out) { out.collect(this->function(left, right)); }
};

}  // namespace detail

/// Two streams in the same windows, to be joined (`pairs`) or co-grouped.
template <class L, class R, bool pairs, class Windowed>
class [[nodiscard]] WindowedPair {
 public:
  explicit WindowedPair(Windowed windowed) : windowed_(std::move(windowed)) {}

  template <class W>
  auto trigger(W trigger) const {
    auto windowed = windowed_.trigger(std::move(trigger));
    return WindowedPair<L, R, pairs, decltype(windowed)>(std::move(windowed));
  }
  WindowedPair allowed_lateness(Duration lateness) const { return WindowedPair(windowed_.allowed_lateness(lateness)); }

  /// Out is given unless the function returns it.
  template <class Out = void, class F>
  auto apply(F function) const {
    if constexpr (std::is_void_v<Out>) {
      constexpr bool fits = pairs && std::is_invocable_v<F&, const L&, const R&>;
      static_assert(fits, "a join's apply takes a function Out(const Left&, const Right&); otherwise write apply<Out>");
      if constexpr (fits) {
        using Result = std::remove_cvref_t<std::invoke_result_t<F&, const L&, const R&>>;
        return apply<Result>(detail::CollectingPair<F>{{std::move(function)}});
      }
    } else if constexpr (pairs) {
      constexpr bool fits = std::is_invocable_v<F&, const L&, const R&, Context<Out>&>;
      static_assert(fits,
                    "a join's apply<Out> takes a function void(const Left&, const Right&, weir::Collector<Out>&)");
      if constexpr (fits) return co_group<Out>(detail::JoinAsCoGroup<F>{{std::move(function)}});
    } else {
      constexpr bool fits = std::is_invocable_v<F&, const std::vector<L>&, const std::vector<R>&, Context<Out>&>;
      static_assert(fits,
                    "a co-group's apply<Out> takes a function void(std::span<const Left>, std::span<const Right>, "
                    "weir::Collector<Out>&)");
      if constexpr (fits) return co_group<Out>(std::move(function));
    }
  }

 private:
  template <class Out>
  using Context = WindowContext<typename Windowed::Key, Out>;

  template <class Out, class F>
  DataStream<Out> co_group(F function) const {
    return windowed_.template process<Out>(detail::CoGroupAsProcess<L, R, F>{{std::move(function)}, {}, {}});
  }

  Windowed windowed_;
};

/// The steps from `join` or `co_group` to their windows. The two streams become one, of either record.
template <class L, class R, bool pairs>
class [[nodiscard]] TwoStreams {
  using Either = std::variant<L, R>;

 public:
  TwoStreams(const DataStream<L>& left, const DataStream<R>& right) : left_(left), right_(right) {}

  template <class Selector>
  struct [[nodiscard]] Keyed {
    KeyedStream<Either, Selector> both;

    template <class Assigner>
    auto window(Assigner assigner) const {
      auto windowed = both.window(std::move(assigner));
      return WindowedPair<L, R, pairs, decltype(windowed)>(std::move(windowed));
    }
  };

  template <class LeftSelector>
  struct [[nodiscard]] Where {
    TwoStreams streams;
    LeftSelector left;

    template <detail::KeySelector<R> RightSelector>
    auto equal_to(RightSelector right) const {
      static_assert(std::is_same_v<detail::KeyOf<LeftSelector, L>, detail::KeyOf<RightSelector, R>>,
                    "where and equal_to must select keys of one type");
      using Selector = detail::EitherKey<L, R, LeftSelector, RightSelector>;
      const DataStream<Either> lefts = tagged<0>(streams.left_);
      return Keyed<Selector>{lefts.union_with(tagged<1>(streams.right_)).key_by(Selector{left, std::move(right)})};
    }
  };

  template <detail::KeySelector<L> LeftSelector>
  Where<LeftSelector> where(LeftSelector left) const {
    return {*this, std::move(left)};
  }

 private:
  template <std::size_t Side, class T>
  static DataStream<Either> tagged(const DataStream<T>& stream) {
    auto tag = [](T record) { return Either(std::in_place_index<Side>, std::move(record)); };
    using Op = detail::MapOperator<T, decltype(tag)>;
    return DataStream<Either>(stream.untyped().transform_in_place("Map", detail::factory_of<Op>(tag)));
  }

  DataStream<L> left_;
  DataStream<R> right_;
};

/// Joins records of one key whose event times are near each other.
template <class L, class LeftSelector, class R, class RightSelector>
class [[nodiscard]] IntervalJoin {
  static_assert(std::is_same_v<detail::KeyOf<LeftSelector, L>, detail::KeyOf<RightSelector, R>>,
                "the streams of an interval join need keys of one type");

 public:
  IntervalJoin(KeyedStream<L, LeftSelector> left, KeyedStream<R, RightSelector> right)
      : left_(std::move(left)), right_(std::move(right)) {}

  /// A pair joins if `left time + lower <= right time <= left time + upper`.
  IntervalJoin between(Duration lower, Duration upper) const {
    if (lower > upper) throw ConfigError("an interval join's lower bound must not be above its upper bound");
    IntervalJoin result = *this;
    // Both are negated later, which the least number cannot be.
    result.spec_.lower = std::max(lower.count(), -max_timestamp);
    result.spec_.upper = std::max(upper.count(), -max_timestamp + 1);
    result.bounded_ = true;
    return result;
  }
  IntervalJoin lower_bound_exclusive() const { return with(&IntervalJoin::lower_exclusive_); }
  IntervalJoin upper_bound_exclusive() const { return with(&IntervalJoin::upper_exclusive_); }
  IntervalJoin side_output_left_late_data(const OutputTag<L>& tag) const { return with_late_output(0, tag.name); }
  IntervalJoin side_output_right_late_data(const OutputTag<R>& tag) const { return with_late_output(1, tag.name); }

  template <class Out, class F>
  auto process(F function) const {
    constexpr bool fits = std::is_invocable_v<F&, const L&, const R&, ProcessContext<Out>&>;
    constexpr bool stores = Serializable<L> && Serializable<R>;
    static_assert(fits,
                  "an interval join's process<Out> takes a function void(const Left&, const Right&, "
                  "weir::ProcessContext<Out>&)");
    static_assert(stores, "a join keeps records in state: use plain structs, or specialise weir::Serde");
    if (!bounded_) throw ConfigError("an interval join needs its bounds. Call between(lower, upper).");
    if constexpr (fits && stores) {
      detail::IntervalJoinSpec spec = spec_;
      spec.lower = saturating_add(spec.lower, lower_exclusive_ ? 1 : 0);
      spec.upper -= upper_exclusive_ ? 1 : 0;
      using Op = detail::IntervalJoinOperator<Out, F, L, LeftSelector, R, RightSelector>;
      OperatorFactory make =
          detail::factory_of<Op>(std::move(function), left_.as_input().selector, right_.as_input().selector, spec);
      return DataStream<Out>(left_.untyped().transform("Interval Join", std::move(make), &right_.untyped()));
    }
  }

 private:
  IntervalJoin with(bool IntervalJoin::*flag) const {
    IntervalJoin result = *this;
    result.*flag = true;
    return result;
  }
  IntervalJoin with_late_output(std::size_t side, const std::string& name) const {
    IntervalJoin result = *this;
    result.spec_.late_outputs[side] = name;
    return result;
  }

  KeyedStream<L, LeftSelector> left_;
  KeyedStream<R, RightSelector> right_;
  detail::IntervalJoinSpec spec_;
  bool bounded_ = false;
  bool lower_exclusive_ = false;
  bool upper_exclusive_ = false;
};

}  // namespace weir
