#pragma once

#include <cstddef>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/window_spec.hpp>
#include <weir/table/data_type.hpp>

namespace weir {

/// TUMBLE, HOP, CUMULATE or SESSION on its own. Output: the input's columns, window_start, window_end, window_time.
///
/// The first three keep no state, take any partitioning, and pass row kinds and late rows through. SESSION needs its
/// input partitioned by `partition_keys`, and holds each row until its session closes.
struct WindowTableFunctionSpec {
  std::vector<DataType> input;
  WindowSpec window;
  std::vector<std::size_t> partition_keys;
};

[[nodiscard]] OperatorFactory make_window_table_function(WindowTableFunctionSpec spec);

}  // namespace weir
