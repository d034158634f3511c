#pragma once

#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/aggregation.hpp>
#include <weir/sql/runtime/aggregates/window_spec.hpp>

namespace weir {

/// Aggregation by window, for table functions and the older GROUP BY windows alike. The keys exclude the window.
/// Output, always +I: the keys, one column for each call, window_start, window_end, window_time.
struct WindowAggregateSpec {
  Aggregation aggregation;
  WindowSpec window;
  /// The rows already have their window, which `window` describes, and `window.time_column` is their window_end.
  /// Not for sessions.
  bool attached = false;
  AggregatePhase phase = AggregatePhase::single;  ///< Two phases need `can_aggregate_in_two_phases`.
};

[[nodiscard]] OperatorFactory make_window_aggregate(WindowAggregateSpec spec);

/// False for sessions, for processing time, and for calls that depend on the order of rows.
[[nodiscard]] bool can_aggregate_in_two_phases(const WindowAggregateSpec& spec);

/// The columns that the local phase gives: the keys, the partial result as bytes, and the end of its slice of time.
[[nodiscard]] std::vector<DataType> partial_types(const WindowAggregateSpec& spec);

}  // namespace weir
