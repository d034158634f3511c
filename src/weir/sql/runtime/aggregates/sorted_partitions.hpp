#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weir/sql/runtime/aggregates/over_aggregate.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {

/// Rows `begin` up to `end`.
struct RowRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] std::uint32_t size() const { return end - begin; }
  bool operator==(const RowRange&) const = default;
};

/// Whole partitions of a batch OVER, one after another, each in order.
struct SortedPartitions {
  ColumnBatch rows;
  std::vector<RowRange> partitions;
  std::vector<RowRange> peers;  ///< For each row: the rows that tie with it.
};

/// Each row's frame. Within a partition, neither end ever moves back; a frame may be empty.
[[nodiscard]] std::vector<RowRange> find_frames(const SortedPartitions& input, const OverFrame& frame,
                                                const BatchOverSpec& spec);
/// Throws ConfigError if the frame measures a distance that the order does not have.
void check_frame(const OverFrame& frame, const BatchOverSpec& spec);

/// Each row's value of a ranking function, LEAD or LAG.
[[nodiscard]] Column evaluate_window_function(const SortedPartitions& input, const AggregateCall& call);

}  // namespace weir
