#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/window_clock.hpp>
#include <weir/sql/runtime/aggregates/window_spec.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {

/// The rows of one batch that have a time, each with that time on the windows' clock.
struct RowTimes {
  std::vector<std::uint32_t> rows;
  std::vector<Timestamp> times;

  /// Takes them from a column as they stand. A NULL is skipped in batch mode, and otherwise an error.
  void read(const Column& column, TimeProgress progress);
  /// Takes them from where `window` says. Processing time is never less than `earliest`, even if the clock went back.
  void read(const ColumnBatch& batch, const WindowSpec& window, const WindowClock& clock, OperatorContext& context,
            Timestamp earliest = min_timestamp);
};

}  // namespace weir
