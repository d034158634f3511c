#include <weir/sql/runtime/ranking/keep_best.hpp>
#include <weir/sql/runtime/rows/row_output.hpp>
#include <weir/sql/runtime/rows/time_queue.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {
namespace {

/// Keeps the first row of each key: as it arrives, or in event time once the watermark has passed it.
class KeepFirst final : public SqlOperator<DeduplicateSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override {
    seen_ = &declare_row_table<std::int8_t>(context(), "seen keys", describe_rows(spec.types, spec.key, RowCodec()),
                                            spec.state_ttl);
    if (!spec.time_column) return;
    waiting_.emplace(context(), describe_rows(spec.types, spec.key, output_.codec()));
    late_rows_ = &context().counter(late_records_counter);
  }

  Work process(int /*input*/, BatchPtr batch) override {
    if (spec.state_ttl) seen_->expire(context().now());
    keys_.read(columns_of(batch));
    unseen_.clear();
    seen_->for_each_prefetched(keys_.hashes(), [&](std::size_t row) {
      if (seen_->find(keys_[row], keys_.hash(row)) != no_entry) return;
      if (!waiting_) seen_->insert(keys_[row], keys_.hash(row));
      unseen_.push_back(row);
    });
    if (waiting_) {
      hold(columns_of(batch));
    } else {
      emit_rows(std::move(batch), unseen_);
    }
    return {};
  }

  Work on_watermark(Timestamp watermark) override {
    while (waiting_ && emit_due(watermark)) co_await Pause::safe_point;
  }

 private:
  void hold(const ColumnBatch& rows) {
    read_event_times(rows.column(*spec.time_column), times_);
    *late_rows_ += std::erase_if(unseen_, [&, now = context().watermark()](auto row) { return times_[row] < now; });
    output_.codec().encode(rows, unseen_, packed_);
    for (std::size_t i = 0; i < unseen_.size(); ++i) {
      waiting_->add({keys_[unseen_[i]], times_[unseen_[i]]}, {}, packed_[i]);
    }
  }

  bool emit_due(Timestamp watermark) {
    if (spec.state_ttl) seen_->expire(context().now());
    const auto due = waiting_->pop(watermark, context().batch_rows());
    for (const TimeQueue::Due& next : due) {
      if (seen_->find(*next.key) != no_entry) continue;
      seen_->insert(*next.key, next.key->hash());
      output_.add(RowKind::insert, next.row);
    }
    if (output_.size() > 0) emit(output_.take());
    return !due.empty();
  }

  RowTable<std::int8_t>* seen_ = nullptr;
  std::optional<TimeQueue> waiting_;
  std::int64_t* late_rows_ = nullptr;
  BatchKeys keys_{spec.key};
  std::vector<std::uint32_t> unseen_;
  std::vector<Timestamp> times_;
  PackedRows packed_;
  RowOutput output_{spec.types};
};

}  // namespace

OperatorFactory make_deduplicate(DeduplicateSpec spec) {
  if (!spec.keep_last) return factory_of<KeepFirst>(std::move(spec));
  TopNSpec top{.rank = {.types = std::move(spec.types), .partition = std::move(spec.key)},
               .emit_update_before = spec.emit_update_before,
               .state_ttl = spec.state_ttl};
  if (spec.time_column) top.rank.order = {{.column = *spec.time_column, .descending = true, .nulls_first = false}};
  return make_keep_best({std::move(top), true, std::move(spec.compared)});
}

}  // namespace weir
