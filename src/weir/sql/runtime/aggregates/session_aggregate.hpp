#pragma once

#include <weir/sql/runtime/aggregates/window_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_table_function.hpp>

namespace weir {

/// The SESSION cases of `make_window_aggregate` and `make_window_table_function`.
[[nodiscard]] OperatorFactory make_session_aggregate(WindowAggregateSpec spec);
[[nodiscard]] OperatorFactory make_session_table_function(WindowTableFunctionSpec spec);

}  // namespace weir
