#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <weir/sql/runtime/aggregates/aggregate_function.hpp>
#include <weir/table/data_type.hpp>

namespace weir {

/// What a group or window aggregation computes. Both halves of a two-phase aggregation get the same one.
struct Aggregation {
  std::vector<DataType> input;    ///< The columns of the rows, before any local phase.
  std::vector<std::size_t> keys;  ///< May be empty: one group, in one subtask.
  std::vector<AggregateCall> calls;
  bool updating_input = false;  ///< The rows may be -U, +U or -D as well as +I.
};

/// Two phases need `can_aggregate_in_parts(calls)`.
enum class AggregatePhase : std::uint8_t {
  single,  ///< Takes rows, partitioned by the keys, and gives results.
  local,   ///< Takes rows, partitioned in any way, and gives +I partial results whose first columns are the keys.
  global,  ///< Takes partial results, partitioned by their first `keys.size()` columns, and gives results.
};

}  // namespace weir
