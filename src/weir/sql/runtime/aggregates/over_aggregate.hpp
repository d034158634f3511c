#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/aggregate_function.hpp>
#include <weir/sql/runtime/aggregates/window_spec.hpp>
#include <weir/table/data_type.hpp>

namespace weir {

struct FrameBound {
  enum class Kind : std::uint8_t { unbounded_preceding, preceding, current_row, following, unbounded_following };
  Kind kind = Kind::current_row;
  /// For PRECEDING and FOLLOWING: rows; or for RANGE, milliseconds of a time or units of a number. Never negative.
  std::int64_t offset = 0;
  /// For RANGE over a number, how many digits of `offset` lie after the decimal point: 1.5 is {15, 1}.
  int scale = 0;

  bool operator==(const FrameBound&) const = default;
};

/// By default SQL's: RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW.
struct OverFrame {
  bool rows = false;  ///< ROWS, as opposed to RANGE.
  FrameBound start{.kind = FrameBound::Kind::unbounded_preceding};
  FrameBound end;

  bool operator==(const OverFrame&) const = default;
};

struct OverCall {
  AggregateCall call;
  OverFrame frame;

  bool operator==(const OverCall&) const = default;
};

/// OVER in streaming mode, ordered by a time attribute, ascending. Takes and gives only +I, partitioned by
/// `partition_keys`. Output: the input's columns, then one for each call.
///
/// Of the window functions, ROW_NUMBER, RANK, DENSE_RANK and LAG are allowed. The frame must end at CURRENT ROW.
/// `make_streaming_over` refuses anything else by name.
struct StreamingOverSpec {
  std::vector<DataType> input;
  std::vector<std::size_t> partition_keys;
  TimeProgress progress = TimeProgress::watermarks;
  std::size_t time_column = 0;
  OverFrame frame;
  std::vector<AggregateCall> calls;
  Duration state_ttl{};  ///< Zero keeps a partition for ever.
};

[[nodiscard]] OperatorFactory make_streaming_over(StreamingOverSpec spec);

/// OVER in streaming mode, ordered by a column that is not a time attribute, ascending with NULLs first, from
/// UNBOUNDED PRECEDING to the current row's last peer. A row changes the results of all after it, so this takes and
/// gives every row kind. Partitioning and output are as above; the calls cannot be window functions.
struct UpdatingOverSpec {
  std::vector<DataType> input;
  std::vector<std::size_t> partition_keys;
  std::size_t order_key = 0;
  std::vector<AggregateCall> calls;
  Duration state_ttl{};
};

[[nodiscard]] OperatorFactory make_updating_over(UpdatingOverSpec spec);

/// OVER in batch mode, with any frames. The input must be partitioned by `partition_keys`, and sorted by them and
/// then by the window's ORDER BY. Output, in that order: the input's columns, then one for each call.
struct BatchOverSpec {
  std::vector<DataType> input;
  std::vector<std::size_t> partition_keys;
  std::vector<std::size_t> order_keys;
  bool descending = false;  ///< Of the first order key, which a RANGE frame with an offset measures.
  std::vector<OverCall> calls;
};

[[nodiscard]] OperatorFactory make_batch_over(BatchOverSpec spec);

}  // namespace weir
