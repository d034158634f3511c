#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weir/sql/runtime/aggregates/row_times.hpp>
#include <weir/sql/runtime/aggregates/window_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_grid.hpp>

namespace weir {

/// Divides the batches that reach a window aggregation by slice of time.
///
/// Overlapping windows share slices, so that a row is aggregated once. Where that would change the answer, or the rows
/// come with their windows, each window is a slice of its own.
class Slicer {
 public:
  struct Run {
    Timestamp slice = 0;
    RowIndices rows;  ///< Ascending.
  };

  explicit Slicer(const WindowAggregateSpec& spec);

  [[nodiscard]] const WindowGrid& grid() const { return grid_; }
  [[nodiscard]] const WindowClock& clock() const { return clock_; }
  [[nodiscard]] bool shares_slices() const { return shares_slices_; }
  [[nodiscard]] Timestamp first_window(Timestamp slice) const {
    return shares_slices_ ? grid_.first_window(slice) : slice;
  }
  [[nodiscard]] Timestamp last_window(Timestamp slice) const {
    return shares_slices_ ? grid_.last_window(slice) : slice;
  }

  /// The batch's rows with their slices, until the next call. A row has several only if each window is a slice.
  const RowTimes& assign(const ColumnBatch& batch, OperatorContext& context, Timestamp closed_until);
  /// The batch's rows in order of slice, until the next call. Rows that belong to no window are left out, as are those
  /// whose windows all end by `closed_until`, which are counted as late.
  std::span<const Run> split(const ColumnBatch& batch, OperatorContext& context, Timestamp closed_until);

 private:
  void assign_slices();
  /// Gives the number of late rows.
  std::int64_t assign_windows(Timestamp closed_until);
  void gather_runs();
  [[nodiscard]] std::int64_t rows_behind(const Run& run, const ColumnBatch& batch) const;

  WindowSpec window_;
  WindowGrid grid_;
  WindowClock clock_;
  bool attached_;
  bool takes_partials_;
  bool shares_slices_;

  RowTimes assigned_;  ///< Each time becomes a slice.
  std::vector<std::uint32_t> sorted_rows_;
  std::vector<Run> runs_;
};

/// The aggregation whose input has a last column of times, which is its last key.
[[nodiscard]] Aggregation with_time_as_key(Aggregation aggregation);
/// The rows with such a column.
[[nodiscard]] ColumnBatch with_times(const ColumnBatch& rows, std::span<const Timestamp> times);

}  // namespace weir
