#include <map>
#include <optional>

#include <weir/sql/runtime/aggregates/grouper.hpp>
#include <weir/sql/runtime/aggregates/local_aggregate.hpp>
#include <weir/sql/runtime/aggregates/slicer.hpp>

namespace weir {
namespace {

class LocalAggregate final : public Operator {
 public:
  explicit LocalAggregate(const GroupAggregateSpec& spec)
      : grouper_(spec.aggregation, spec.phase), mini_batch_(spec.mini_batch) {}
  explicit LocalAggregate(const WindowAggregateSpec& spec)
      : grouper_(spec.aggregation, spec.phase),
        slicer_(spec),
        follows_watermarks_(spec.window.progress == TimeProgress::watermarks) {}

  Work process(int /*input*/, BatchPtr input) override {
    const auto& batch = static_cast<const ColumnBatch&>(*input);
    grouper_.begin(batch);
    if (slicer_) {
      // The global phase decides what is late: its watermark may be behind this one.
      for (const Slicer::Run& run : slicer_->split(batch, context(), min_timestamp)) add(run.slice, batch, run.rows);
    } else {
      if (mini_batch_ && rows_ == 0) context().wake_at(saturating_add(context().now(), mini_batch_->latency.count()));
      add(0, batch, grouper_.all_rows());
    }
    rows_ += batch.size();
    if (grouper_.accumulators().groups_grow()) bytes_ += batch.bytes();
    return is_full() ? flush() : Work();
  }

  Work on_watermark(Timestamp watermark) override {
    if (!follows_watermarks_ || slices_.empty()) return {};
    return slicer_->first_window(slices_.begin()->first) <= slicer_->clock().closed_until(watermark) ? flush() : Work();
  }

  Work on_timer(Timestamp /*now*/) override { return flush(); }

  Work flush() override {
    for (const auto& [slice, groups] : slices_) {
      for (EntryId next = 0; next < groups.id_limit();) {
        emit_partials(slice, groups, next);
        co_await Pause::output;
      }
    }
    slices_.clear();
    grouper_.accumulators().forget_all();
    rows_ = bytes_ = entries_ = 0;
  }

 private:
  /// Enough to absorb most repeats, and few enough to stay in the processor's cache.
  static constexpr std::size_t most_entries = 100'000;
  static constexpr std::size_t most_slices = 512;
  static constexpr std::size_t most_bytes = std::size_t{32} << 20;

  void add(Timestamp slice, const ColumnBatch& batch, RowIndices rows) {
    auto found = slices_.find(slice);
    if (found == slices_.end()) found = slices_.try_emplace(slice, TableOptions(), grouper_.codec("")).first;
    GroupTable& groups = found->second;
    entries_ -= groups.size();
    grouper_.add(grouper_.find(groups, rows).groups, rows, batch);
    entries_ += groups.size();
  }

  [[nodiscard]] bool is_full() const {
    return (mini_batch_ && rows_ >= mini_batch_->size) || slices_.size() > most_slices || bytes_ > most_bytes ||
           entries_ + grouper_.accumulators().distinct_values() > most_entries;
  }

  void emit_partials(Timestamp slice, const GroupTable& groups, EntryId& next) {
    const std::vector<EntryId> ids = Grouper::next_entries(groups, next, context().batch_rows());
    std::vector<Column> columns = grouper_.partials(groups, ids);
    if (slicer_) columns.push_back(Column::constant(DataType::timestamp(3).not_null(), slice, ids.size()));
    context().emit(std::make_unique<ColumnBatch>(std::move(columns), ids.size()));
  }

  Grouper grouper_;
  std::optional<Slicer> slicer_;
  bool follows_watermarks_ = false;
  std::optional<MiniBatch> mini_batch_;
  std::map<Timestamp, GroupTable> slices_;  ///< Just one, without windows.
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;  ///< Of the rows, if groups may keep them.
  std::size_t entries_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_local_aggregate(const GroupAggregateSpec& spec) {
  return std::make_unique<LocalAggregate>(spec);
}

std::unique_ptr<Operator> make_local_aggregate(const WindowAggregateSpec& spec) {
  return std::make_unique<LocalAggregate>(spec);
}

}  // namespace weir
