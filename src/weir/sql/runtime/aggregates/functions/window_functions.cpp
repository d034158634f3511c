// The functions that need OVER. The accumulators here serve streaming mode, which sees each row once, in order.
// Batch mode has a whole partition at hand, and works positions out directly.
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>

#include <weir/core/errors.hpp>
#include <weir/sql/runtime/aggregates/functions/accumulator_of.hpp>
#include <weir/sql/runtime/aggregates/functions/builtin.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

struct NeverMerged {
  static void merge(auto& /*into*/, const auto& /*from*/) { WEIR_ASSERT(!"window functions are never merged"); }
};

struct RunningRowNumber : NeverMerged {
  using Input = ArgumentRow;
  using State = std::int64_t;
  static void add(State& rows, Input /*row*/, int /*weight*/) { ++rows; }
  static void emit(const State& rows, Column& out) { out.push(rows); }
};

/// Its one argument is the row's time, which the operator supplies.
template <bool dense>
struct RunningRank : NeverMerged {
  using Input = std::int64_t;
  struct State {
    std::int64_t rows = 0;
    std::int64_t rank = 0;
    std::int64_t time = 0;
  };

  static void add(State& state, std::int64_t time, int /*weight*/) {
    if (++state.rows == 1 || time != state.time) state.rank = dense ? state.rank + 1 : state.rows;
    state.time = time;
  }
  static void emit(const State& state, Column& out) { out.push(state.rank); }
};

struct RunningLag : NeverMerged {
  using Input = ArgumentRow;
  struct State {
    std::deque<std::string> recent;  ///< Packed elements, the current row's last.
    std::string result;              ///< Likewise.
  };

  bool ignores_nulls = false;

  void add(State& state, ArgumentRow row, int /*weight*/) const {
    const std::int64_t back = row.size() > 1 ? row[1].as<std::int64_t>() : 1;
    if (back < 0)
      throw DataError("LAG with a negative offset would need later rows, which streaming mode has not seen.");
    const auto kept = static_cast<std::size_t>(back);
    append_element(state.recent.emplace_back(), row[0]);
    while (state.recent.size() > kept + 1) state.recent.pop_front();
    if (state.recent.size() > kept) {
      state.result = state.recent.front();
    } else {
      state.result.clear();
      append_element(state.result, row.size() > 2 ? row[2] : ValueView());
    }
    if (ignores_nulls && row[0].is_null()) state.recent.pop_back();
  }
  static void emit(const State& state, Column& out) { out.push_value(ElementReader(state.result).next()); }
};

std::optional<DataType> resolve_position(std::span<DataType> arguments) {
  return arguments.empty() || arguments[0].is_integer() ? std::optional(DataType::bigint()) : std::nullopt;
}

std::optional<DataType> resolve_share(std::span<DataType> /*arguments*/) { return DataType::float64(); }

std::optional<DataType> resolve_neighbour(std::span<DataType> arguments) {
  if (arguments.size() > 1 && !arguments[1].is_integer()) return std::nullopt;
  if (arguments.size() > 2) {
    // A default may widen the type, but 0 for a DECIMAL(4, 2) should not.
    const bool fits = arguments[0].is_numeric() && arguments[2].is_integer() && !arguments[0].is_integer();
    const auto common = fits ? arguments[0] : common_type(arguments[0], arguments[2]);
    if (!common) return std::nullopt;
    arguments[0] = arguments[2] = common->with_nullable(true);
  }
  return arguments[0].with_nullable(true);
}

template <class Function>
std::unique_ptr<Accumulator> make_running(const AccumulatorRequest& /*request*/) {
  return accumulator_of(Function{});
}

}  // namespace

void add_window_functions(BuiltinAggregates& functions) {
  const auto add = [&](AggregateFunctionInfo info, std::size_t arguments, decltype(BuiltinAggregate::resolve) resolve,
                       decltype(BuiltinAggregate::make) make = nullptr) {
    const bool of_neighbour = resolve == resolve_neighbour;
    info.needs_over = true;
    functions.push_back({.info = info,
                         .min_arguments = arguments,
                         .max_arguments = of_neighbour ? 3 : arguments,
                         .resolve = resolve,
                         .make = make,
                         .never_null = !of_neighbour,
                         .sees_nulls = true,
                         .follows_order = true});
  };
  add({"ROW_NUMBER", "ROW_NUMBER()", "The row's position in its partition, from 1."}, 0, resolve_position,
      make_running<RunningRowNumber>);
  add({"RANK", "RANK()", "The position of the first row that ties with this one: 1, 1, 3."}, 0, resolve_position,
      make_running<RunningRank<false>>);
  add({"DENSE_RANK", "DENSE_RANK()", "The rank without gaps: 1, 1, 2."}, 0, resolve_position,
      make_running<RunningRank<true>>);
  add({"NTILE", "NTILE(count)", "Which of `count` nearly equal parts of the partition holds the row. Batch mode only."},
      1, resolve_position);
  add({"PERCENT_RANK", "PERCENT_RANK()", "(RANK - 1) / (rows in the partition - 1). Batch mode only."}, 0,
      resolve_share);
  add({"CUME_DIST", "CUME_DIST()", "The share of the partition's rows up to this one and its ties. Batch mode only."},
      0, resolve_share);
  add({"LEAD", "LEAD(value [, offset [, default]])",
       "The value `offset` rows later, 1 if not given; `default` past the partition's end. Batch mode only."},
      1, resolve_neighbour);
  add({"LAG", "LAG(value [, offset [, default]])",
       "The value `offset` rows earlier, 1 if not given; `default` before the partition's start."},
      1, resolve_neighbour, [](const AccumulatorRequest& request) {
        return accumulator_of(RunningLag{{}, request.call.nulls == NullTreatment::ignore});
      });
}

}  // namespace weir
