#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <weir/operators/typed/key_selector.hpp>
#include <weir/operators/typed/typed_operator.hpp>

namespace weir::detail {

template <class F, class T, class... Rest>
concept TakesRecord = std::is_invocable_v<F&, T, Rest...> || std::is_invocable_v<F&, T&, Rest...>;

/// Calls a function with a record that nothing needs afterwards, so that it may be moved from or changed.
template <class F, class T, class... Rest>
  requires TakesRecord<F, T, Rest&...>
decltype(auto) hand_over(F& function, T& record, Rest&... rest) {
  if constexpr (std::is_invocable_v<F&, T, Rest&...>) {
    return std::invoke(function, std::move(record), rest...);
  } else {
    return std::invoke(function, record, rest...);
  }
}

template <class F, class T>
using Mapped = std::remove_cvref_t<decltype(hand_over(std::declval<F&>(), std::declval<T&>()))>;

/// Assigns, but leaves alone a string that is equal already: a total mostly repeats its key, and to compare short
/// strings costs far less than to copy them.
template <class T>
[[gnu::always_inline]] inline void assign_changed(T& to, const T& from) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (!bytes_equal(to, from)) to = from;
  } else if constexpr (!std::is_trivially_copyable_v<T> && (TupleLike<T> || PlainStruct<T>)) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (assign_changed(std::get<I>(fields_of(to)), std::get<I>(fields_of(from))), ...);
    }(FieldIndexes<T>{});
  } else {
    to = from;
  }
}

/// An operator around one function, which it opens and closes.
template <class F>
class FunctionOperator : public TypedOperator {
 public:
  explicit FunctionOperator(F function) : function_(std::move(function)) {}
  void close() override { close_function(function_); }

 protected:
  void start() override { open_function(function_, runtime()); }

  F function_;
};

template <class T, class F>
class MapOperator final : public FunctionOperator<F> {
 public:
  using FunctionOperator<F>::FunctionOperator;

 private:
  using Out = Mapped<F, T>;

  std::size_t process_rows(int /*input*/, BatchPtr& batch, std::size_t /*row*/) override {
    RecordBatch<T>& input = records_of<T>(*batch);
    auto output = std::make_unique<RecordBatch<Out>>();
    if constexpr (std::is_trivially_copyable_v<Out> && std::is_default_constructible_v<Out>) {
      // Unlike push_back, this builds each result where it belongs.
      output->records.resize(input.size());
      auto result = output->records.begin();
      for (auto&& record : input.records) *result++ = hand_over(this->function_, record);
    } else {
      output->records.reserve(input.size());
      for (auto&& record : input.records) output->records.push_back(hand_over(this->function_, record));
    }
    output->timestamps = std::move(input.timestamps);
    this->context().emit(std::move(output));
    return input.size();
  }
};

template <class T, class F>
class FilterOperator final : public FunctionOperator<F> {
 public:
  using FunctionOperator<F>::FunctionOperator;

 private:
  std::size_t process_rows(int /*input*/, BatchPtr& batch, std::size_t /*row*/) override {
    std::vector<T>& records = records_of<T>(*batch).records;
    std::vector<Timestamp>& times = records_of<T>(*batch).timestamps;
    const std::size_t rows = records.size();
    std::size_t kept = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      if (!std::invoke(this->function_, std::as_const(records)[row])) continue;
      if (kept != row) records[kept] = std::move(records[row]);
      if (!times.empty()) times[kept] = times[row];
      ++kept;
    }
    records.erase(records.begin() + static_cast<std::ptrdiff_t>(kept), records.end());
    if (!times.empty()) times.resize(kept);
    this->context().emit(std::move(batch));
    return rows;
  }
};

/// A running reduce: each record is replaced by its key's total so far. In batch mode only the last totals are emitted.
template <class T, class Selector, class F>
class ReduceOperator final : public FunctionOperator<F> {
 public:
  ReduceOperator(Selector selector, F function)
      : FunctionOperator<F>(std::move(function)), batch_keys_(std::move(selector)) {}

 private:
  using Key = KeyOf<Selector, T>;

  void start() override {
    totals_ = &this->context().state().template keyed<Key, T>("totals");
    final_only_ = this->context().job().mode == RuntimeMode::batch;
    FunctionOperator<F>::start();
  }

  std::size_t process_rows(int /*input*/, BatchPtr& batch, std::size_t /*row*/) override {
    std::vector<T>& records = records_of<T>(*batch).records;
    batch_keys_.load(records);
    const std::size_t rows = records.size();
    KeyedTable<Key, T>& totals = *totals_;
    batch_keys_.look_up(totals, 0, rows, [&, first = records.data()](std::size_t row, EntryId id) {
      if (id == no_entry) [[unlikely]] {
        totals.insert(batch_keys_.key(row), batch_keys_.hash(row), first[row]);
        return;
      }
      T& total = totals.mutate(id);
      combine_into(this->function_, total, std::as_const(first[row]));
      assign_changed(first[row], total);
    });
    if (!final_only_) this->context().emit(std::move(batch));
    return rows;
  }

  bool drain() override {
    if (!final_only_) return false;
    auto output = std::make_unique<RecordBatch<T>>();
    for (const std::size_t limit = this->step_rows(); !totals_->empty() && output->size() < limit; ++drained_) {
      if (!totals_->is_live(drained_)) continue;
      output->records.push_back(std::move(totals_->mutate(drained_)));
      totals_->erase(drained_);
    }
    this->context().emit(std::move(output));
    if (totals_->empty()) drained_ = 0;
    return !totals_->empty();
  }

  BatchKeys<T, Selector> batch_keys_;
  KeyedTable<Key, T>* totals_ = nullptr;
  bool final_only_ = false;
  EntryId drained_ = 0;
};

}  // namespace weir::detail
