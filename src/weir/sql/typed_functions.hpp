#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weir/core/serde.hpp>
#include <weir/sql/binder/user_functions.hpp>
#include <weir/sql/functions/registry.hpp>
#include <weir/sql/sql_type.hpp>

// Makes SQL functions of C++ ones, whose signatures give their SQL types. A function is not called for a row in which
// an argument is NULL, unless that parameter is a std::optional.
namespace weir {

/// Takes the rows of a table function. A struct's fields are its columns.
template <class T>
class RowCollector {
 public:
  using Record = T;

  explicit RowCollector(const TableFunctionSpec::Emit& emit) : emit_(emit) {}

  void collect(const T& record) {
    row_.clear();
    for_each_column(record, [&](const auto& field, std::size_t) { row_.push_back(to_sql(field)); });
    emit_(row_);
  }

 private:
  const TableFunctionSpec::Emit& emit_;
  std::vector<Value> row_;
};

namespace detail {

/// The first `Count` of a function's parameters, which SQL's arguments fill.
template <class Tuple, class Positions = std::make_index_sequence<std::tuple_size_v<Tuple>>>
struct SqlParameters;

template <class Tuple, std::size_t... I>
struct SqlParameters<Tuple, std::index_sequence<I...>> {
  template <std::size_t Position>
  using Type = std::tuple_element_t<Position, Tuple>;

  static std::vector<DataType> types() { return {sql_type_of<Type<I>>().with_nullable(true)...}; }

  static void call_unless_null(auto&& function, [[maybe_unused]] std::span<const Value> arguments) {
    if (((Nullable<Type<I>>::value || !arguments[I].is_null()) && ...)) function(from_sql<Type<I>>(arguments[I])...);
  }

  static void compute(auto& function, [[maybe_unused]] std::span<const ColumnPtr> arguments, std::size_t rows,
                      Column& out) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (((Nullable<Type<I>>::value || !arguments[I]->is_null(row)) && ...)) {
        push_to(out, function(from_sql<Type<I>>(*arguments[I], row)...));
      } else {
        out.push_null();
      }
    }
  }
};

template <class F>
struct SqlSignature : SqlSignature<decltype(std::function(std::declval<F>()))> {};

template <class R, class... Args>
struct SqlSignature<std::function<R(Args...)>> {
  using Result = std::remove_cvref_t<R>;
  using Parameters = std::tuple<std::remove_cvref_t<Args>...>;
};

template <class R, class Class, class... Args>
struct SqlSignature<R (Class::*)(Args...)> : SqlSignature<std::function<R(Args...)>> {};

template <class F>
UserScalarFunction scalar_function(std::string name, F function, bool deterministic) {
  using Parameters = SqlParameters<typename SqlSignature<F>::Parameters>;
  const DataType result = sql_type_of<typename SqlSignature<F>::Result>().with_nullable(true);
  return {std::move(name), Parameters::types(), result, deterministic,
          [function = std::move(function), result](std::span<const ColumnPtr> arguments, std::size_t rows) mutable {
            Column out(result);
            out.reserve(rows);
            Parameters::compute(function, arguments, rows, out);
            return out;
          }};
}

template <class F>
UserTableFunction table_function(std::string name, F function) {
  using All = typename SqlSignature<F>::Parameters;
  constexpr std::size_t arity = std::tuple_size_v<All> - 1;
  using Parameters = SqlParameters<All, std::make_index_sequence<arity>>;
  using Out = std::tuple_element_t<arity, All>;
  static_assert(
      requires { typename Out::Record; }, "a table function's last parameter must be a weir::RowCollector<T>&");
  return {
      std::move(name), Parameters::types(), schema_of<typename Out::Record>(),
      [function = std::move(function)](std::span<const Value> arguments, const TableFunctionSpec::Emit& emit) mutable {
        Out out(emit);
        Parameters::call_unless_null([&](auto... values) { function(std::move(values)..., out); }, arguments);
      }};
}

template <class State>
class TypedAccumulator final : public UserAccumulator {
 public:
  using Parameters = SqlParameters<typename SqlSignature<decltype(&State::accumulate)>::Parameters>;
  static constexpr bool can_retract = requires { &State::retract; };
  static constexpr bool can_merge = requires { &State::merge; };

  void accumulate(std::span<const Value> arguments) override {
    Parameters::call_unless_null([this](auto... values) { state_.accumulate(std::move(values)...); }, arguments);
  }
  void retract([[maybe_unused]] std::span<const Value> arguments) override {
    if constexpr (can_retract) {
      Parameters::call_unless_null([this](auto... values) { state_.retract(std::move(values)...); }, arguments);
    }
  }
  void merge([[maybe_unused]] const UserAccumulator& other) override {
    if constexpr (can_merge) state_.merge(static_cast<const TypedAccumulator&>(other).state_);
  }
  [[nodiscard]] Value result() const override { return to_sql(state_.result()); }
  void write(ByteWriter& out) const override { serialize(out, state_); }
  void read(ByteReader& in) override { state_ = deserialize<State>(in); }

 private:
  State state_{};
};

template <class State>
UserAggregate aggregate_function(std::string name) {
  static_assert(Serializable<State>,
                "an aggregate is its own state, so it must be a plain struct or have a weir::Serde");
  using Accumulator = TypedAccumulator<State>;
  using Result = std::remove_cvref_t<decltype(std::declval<const State&>().result())>;
  return {std::move(name),          Accumulator::Parameters::types(), sql_type_of<Result>().with_nullable(true),
          Accumulator::can_retract, Accumulator::can_merge,           [] { return std::make_unique<Accumulator>(); }};
}

}  // namespace detail
}  // namespace weir
