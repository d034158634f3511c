#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

#include <weir/sql/runtime/aggregates/functions/accumulator_of.hpp>

namespace weir {

/// A stored value that outlives its batch.
template <class T>
using Owned = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;

/// SQL's order, in which NaN is the greatest number.
struct StoredLess {
  using is_transparent = void;
  template <class A, class B>
  bool operator()(const A& left, const B& right) const {
    if constexpr (std::is_same_v<A, double>) {
      return left < right || (std::isnan(right) && !std::isnan(left));
    } else {
      return left < right;
    }
  }
};

template <class T>
void push_owned(Column& out, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    out.push_string(value);
  } else {
    out.push(value);
  }
}

/// Keeps one value of an input that never retracts. `Replaces{}(next, kept)` says whether a later one takes its place.
template <class T, class Replaces>
struct KeptValue {
  using Input = T;
  struct State {
    Owned<T> value{};
    bool present = false;
  };

  static void add(State& state, T value, int /*weight*/) {
    if (!state.present || Replaces{}(value, T(state.value))) state.value = value;
    state.present = true;
  }
  static void merge(State& into, const State& from) {
    if (from.present) add(into, from.value, 1);
  }
  static void emit(const State& state, Column& out) { state.present ? push_owned(out, state.value) : out.push_null(); }
};

template <class Replaces>
[[nodiscard]] std::unique_ptr<Accumulator> make_kept_value(const DataType& type) {
  return visit_storage(type.storage(), []<class T>(T) { return accumulator_of(KeptValue<T, Replaces>{}); });
}

}  // namespace weir
