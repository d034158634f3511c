#include <algorithm>
#include <numeric>

#include <weir/sql/runtime/aggregates/row_times.hpp>

namespace weir {

void RowTimes::read(const Column& column, TimeProgress progress) {
  if (progress != TimeProgress::end_of_input) require_event_times(column);
  read_milliseconds(column, times);
  rows.resize(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (!column.has_nulls()) return;
  std::erase_if(rows, [&](std::uint32_t row) { return column.is_null(row); });
  for (std::size_t i = 0; i < rows.size(); ++i) times[i] = times[rows[i]];
  times.resize(rows.size());
}

void RowTimes::read(const ColumnBatch& batch, const WindowSpec& window, const WindowClock& clock,
                    OperatorContext& context, Timestamp earliest) {
  if (window.progress != TimeProgress::clock) {
    read(batch.column(window.time_column), window.progress);
    return clock.to_local(times);
  }
  times.assign(batch.size(), std::max(clock.to_local(context.now()), earliest));
  rows.resize(batch.size());
  std::iota(rows.begin(), rows.end(), 0);
}

}  // namespace weir
