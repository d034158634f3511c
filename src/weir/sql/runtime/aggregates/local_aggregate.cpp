#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include <weir/sql/runtime/aggregates/grouper.hpp>
#include <weir/sql/runtime/aggregates/local_aggregate.hpp>
#include <weir/sql/runtime/aggregates/slicer.hpp>

namespace weir {
namespace {

/// With windows, a row's slice is one more key.
class LocalAggregate final : public Operator {
 public:
  explicit LocalAggregate(const GroupAggregateSpec& spec)
      : grouper_(spec.aggregation, spec.phase), mini_batch_(spec.mini_batch) {}
  explicit LocalAggregate(const WindowAggregateSpec& spec)
      : grouper_(with_time_as_key(spec.aggregation), spec.phase),
        slicer_(spec),
        follows_watermarks_(spec.window.progress == TimeProgress::watermarks) {}

  void open() override { clear(); }

  Work process(int /*input*/, BatchPtr input) override {
    const auto& batch = static_cast<const ColumnBatch&>(*input);
    if (mini_batch_ && rows_ == 0) context().wake_at(saturating_add(context().now(), mini_batch_->latency.count()));
    slicer_ ? add_by_slice(batch) : grouper_.add_all(*groups_, batch);
    rows_ += batch.size();
    return is_full() ? flush() : Work();
  }

  Work on_watermark(Timestamp watermark) override {
    if (!follows_watermarks_ || groups_->empty()) return {};
    return slicer_->first_window(earliest_slice_) <= slicer_->clock().closed_until(watermark) ? flush() : Work();
  }

  Work on_timer(Timestamp /*now*/) override { return flush(); }

  Work flush() override {
    for (EntryId next = 0; next < groups_->id_limit();) {
      const std::vector<EntryId> ids = Grouper::next_entries(*groups_, next, context().batch_rows());
      std::vector<Column> columns = grouper_.partials(*groups_, ids);
      if (slicer_) std::swap(columns.back(), columns[columns.size() - 2]);
      context().emit(std::make_unique<ColumnBatch>(std::move(columns), ids.size()));
      co_await Pause::output;
    }
    clear();
  }

 private:
  /// Enough to absorb most repeats, and few enough to stay in the processor's cache.
  static constexpr std::size_t most_entries = 32'000;
  static constexpr std::size_t most_bytes = std::size_t{32} << 20;

  void add_by_slice(const ColumnBatch& batch) {
    // The global phase decides what is late: its watermark may be behind this one.
    const auto& [rows, slices] = slicer_->assign(batch, context(), min_timestamp);
    if (rows.empty()) return;
    earliest_slice_ = std::min(earliest_slice_, std::ranges::min(slices));
    grouper_.add_all(*groups_, with_times(rows.size() == batch.size() ? batch : batch.take(rows), slices));
  }

  [[nodiscard]] bool is_full() const {
    const Accumulators& accumulators = grouper_.accumulators();
    return (mini_batch_ && rows_ >= mini_batch_->size) ||
           groups_->size() + accumulators.distinct_values() > most_entries ||
           (accumulators.groups_grow() && groups_->memory_bytes() > most_bytes);
  }

  void clear() {
    grouper_.start_afresh(groups_);
    rows_ = 0;
    earliest_slice_ = max_timestamp;
  }

  Grouper grouper_;
  std::optional<Slicer> slicer_;
  bool follows_watermarks_ = false;
  std::optional<MiniBatch> mini_batch_;
  std::unique_ptr<GroupTable> groups_;
  std::size_t rows_ = 0;
  Timestamp earliest_slice_ = max_timestamp;
};

}  // namespace

std::unique_ptr<Operator> make_local_aggregate(const GroupAggregateSpec& spec) {
  return std::make_unique<LocalAggregate>(spec);
}

std::unique_ptr<Operator> make_local_aggregate(const WindowAggregateSpec& spec) {
  return std::make_unique<LocalAggregate>(spec);
}

}  // namespace weir
