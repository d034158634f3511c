#include <memory>
#include <utility>

#include <weir/sql/runtime/aggregates/row_times.hpp>
#include <weir/sql/runtime/aggregates/session_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_grid.hpp>
#include <weir/sql/runtime/aggregates/window_table_function.hpp>

namespace weir {
namespace {

/// Repeats each row for each of its windows.
class GridTableFunction final : public Operator {
 public:
  explicit GridTableFunction(const WindowSpec& window) : window_(window), grid_(window), clock_(window.time_zone) {}

  Work process(int /*input*/, BatchPtr input) override {
    const auto& batch = static_cast<const ColumnBatch&>(*input);
    times_.read(batch, window_, clock_, context());
    next_row_ = 0;
    next_window_ = min_timestamp;
    while (!emit_some(batch)) co_await Pause::output;
  }

 private:
  /// True once it has emitted all.
  bool emit_some(const ColumnBatch& batch) {
    const std::size_t most = std::max(batch.size(), context().batch_rows());
    rows_.clear();
    starts_.clear();
    ends_.clear();
    while (next_row_ < times_.rows.size() && rows_.size() < most) {
      const Timestamp slice = grid_.slice_of(times_.times[next_row_]);
      const Timestamp last = window_.shape == WindowShape::tumble ? slice : grid_.last_window(slice);
      Timestamp end = std::max(grid_.first_window(slice), next_window_);
      for (; end <= last && rows_.size() < most; end += grid_.stride()) {
        rows_.push_back(times_.rows[next_row_]);
        starts_.push_back(grid_.start_of(end));
        ends_.push_back(end);
      }
      next_window_ = end <= last ? end : min_timestamp;
      if (end > last) ++next_row_;
    }
    const bool same_rows = window_.shape == WindowShape::tumble && rows_.size() == batch.size();
    context().emit(clock_.with_windows(same_rows ? batch : batch.take(rows_), starts_, ends_));
    return next_row_ == times_.rows.size();
  }

  WindowSpec window_;
  WindowGrid grid_;
  WindowClock clock_;
  RowTimes times_;
  std::size_t next_row_ = 0;
  Timestamp next_window_ = min_timestamp;  ///< Of that row, if some of its windows have been emitted.
  std::vector<std::uint32_t> rows_;
  std::vector<Timestamp> starts_;
  std::vector<Timestamp> ends_;
};

}  // namespace

OperatorFactory make_window_table_function(WindowTableFunctionSpec spec) {
  if (spec.window.shape == WindowShape::session) return make_session_table_function(std::move(spec));
  const WindowGrid checked(spec.window);
  return [window = std::move(spec.window)] { return std::make_unique<GridTableFunction>(window); };
}

}  // namespace weir
