#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

// A fold is what a window keeps of its records:
//   Accumulator start(const T&);  void add(Accumulator&, const T&);  result(const Accumulator&);
//   void merge(Accumulator&, Accumulator&&), if it can;  `commutative`, if the order of records and merges is nothing
//   to it.

namespace weir {

/// `A(A, const T&)`, or `void(A&, const T&)` to work in place.
template <class F, class A, class T>
concept Combiner = std::is_invocable_r_v<A, F&, A, const T&> || requires(F& combine, A& total, const T& next) {
  { combine(total, next) } -> std::same_as<void>;
  requires !std::is_invocable_v<F&, A, const T&>;
};

template <class F, class T>
concept AggregateFunctionOf = requires(F& function) { function.create_accumulator(); } &&
                              requires(F& function, const T& record, decltype(function.create_accumulator())& total) {
                                { function.add(total, record) } -> std::same_as<void>;
                                function.get_result(std::as_const(total));
                              };

template <class F>
concept Commutative = F::commutative;

/// Promises that a reduce function gives the same answer however its records are ordered and grouped. Sliding windows
/// then add each record to one shared slice instead of to every window. An aggregate function promises the same with
/// `static constexpr bool commutative = true` and a `merge`.
template <class F>
struct CommutativeFunction : F {
  static constexpr bool commutative = true;
};

template <class F>
[[nodiscard]] CommutativeFunction<F> commutative(F function) {
  return {std::move(function)};
}

namespace detail {

template <class F, class A, class T>
void combine_into(F& combine, A& total, const T& next) {
  if constexpr (std::is_invocable_r_v<A, F&, A, const T&>) {
    total = combine(std::move(total), next);
  } else {
    combine(total, next);
  }
}

template <class Fold>
concept MergeableFold =
    requires(Fold& fold, typename Fold::Accumulator& total) { fold.merge(total, std::move(total)); };

template <class Fold>
using FoldResult =
    std::remove_cvref_t<decltype(std::declval<Fold&>().result(std::declval<const typename Fold::Accumulator&>()))>;

template <class T, class F>
struct ReduceFold {
  using Accumulator = T;
  static constexpr bool commutative = Commutative<F>;
  F function;

  T start(const T& record) const { return record; }
  void add(T& total, const T& record) { combine_into(function, total, record); }
  void merge(T& total, T&& other) { add(total, other); }
  const T& result(const T& total) const { return total; }
};

template <class T, class F>
struct AggregateFold {
  using Accumulator = decltype(std::declval<F&>().create_accumulator());
  static constexpr bool commutative = Commutative<F>;
  F function;

  Accumulator start(const T& record) {
    Accumulator total = function.create_accumulator();
    add(total, record);
    return total;
  }
  void add(Accumulator& total, const T& record) { function.add(total, record); }
  void merge(Accumulator& total, Accumulator&& other)
    requires requires { function.merge(total, std::move(other)); }
  {
    static_assert(std::is_void_v<decltype(function.merge(total, std::move(other)))>,
                  "an aggregate function's merge is void(Accumulator& into, const Accumulator& other)");
    function.merge(total, std::move(other));
  }
  decltype(auto) result(const Accumulator& total) { return function.get_result(total); }
};

/// `fold(initial, function)` as an aggregate function.
template <class A, class F>
struct FoldFunction {
  A initial;
  F function;

  A create_accumulator() const { return initial; }
  void add(A& total, const auto& record) { combine_into(function, total, record); }
  const A& get_result(const A& total) const { return total; }
};

/// Keeps the records themselves.
template <class T>
struct ListFold {
  using Accumulator = std::vector<T>;

  Accumulator start(const T& record) const { return Accumulator(1, record); }
  void add(Accumulator& records, const T& record) const { records.push_back(record); }
  void merge(Accumulator& records, Accumulator&& other) const {
    // Moving the shorter list keeps a long session from being copied at each merge.
    if (other.size() > records.size()) records.swap(other);
    records.insert(records.end(), std::make_move_iterator(other.begin()), std::make_move_iterator(other.end()));
  }
  const Accumulator& result(const Accumulator& records) const { return records; }
};

/// Keeps the records, and folds the last `limit` of them at each firing: for sliding count windows, and for sessions
/// whose fold cannot merge.
template <class T, class Fold>
struct DeferredFold : ListFold<T> {
  Fold fold;
  std::size_t limit = std::numeric_limits<std::size_t>::max();

  void add(std::vector<T>& records, const T& record) const {
    if (records.size() / 2 >= limit) records.erase(records.begin(), first_kept(records));
    records.push_back(record);
  }
  FoldResult<Fold> result(const std::vector<T>& records) {
    auto record = first_kept(records);
    auto total = fold.start(*record);
    while (++record != records.end()) fold.add(total, *record);
    return fold.result(total);
  }

 private:
  auto first_kept(const std::vector<T>& records) const {
    return records.size() > limit ? records.end() - static_cast<std::ptrdiff_t>(limit) : records.begin();
  }
};

}  // namespace detail
}  // namespace weir
