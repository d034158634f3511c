#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/aggregation.hpp>

namespace weir {

/// Results wait until this many rows have come or the first of them has waited this long.
struct MiniBatch {
  std::size_t size = 0;
  Duration latency{};
};

/// GROUP BY without a window, and DISTINCT (no calls). Output: the keys, then one column for each call.
///
/// In streaming mode it gives +I, +U, -U if asked, and -D if the input updates. In batch mode (`final_only`) it gives
/// one +I for each group at the end of input, and one row for an empty input if there are no keys.
struct GroupAggregateSpec {
  Aggregation aggregation;
  AggregatePhase phase = AggregatePhase::single;  ///< Two phases need `mini_batch` or `final_only`.
  bool final_only = false;
  bool emit_update_before = true;
  std::optional<MiniBatch> mini_batch;
  Duration state_ttl{};  ///< Zero keeps a group for ever.
};

[[nodiscard]] OperatorFactory make_group_aggregate(GroupAggregateSpec spec);

/// The columns that the local phase gives: the keys, then the partial result as bytes.
[[nodiscard]] std::vector<DataType> partial_types(const GroupAggregateSpec& spec);

}  // namespace weir
