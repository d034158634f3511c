#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/log.hpp>
#include <weir/sql/functions/operator_context.hpp>
#include <weir/sql/runtime/aggregates/due_queue.hpp>
#include <weir/sql/runtime/patterns/matcher.hpp>
#include <weir/sql/runtime/rows/time_queue.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {
namespace {

class MatchOperator final : public SqlOperator<MatchSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override {
    std::string layout = describe_rows(spec.types, spec.partition, codec_);
    if (!spec.processing_time) {
      queue_.emplace(context(), layout + describe_order(spec.types, spec.order));
      late_rows_ = &context().counter(late_records_counter);
    }
    for (const PatternVariable& variable : spec.pattern) layout += " " + variable.name;
    partitions_ = &declare_row_table<MatchPartition>(context(), "partial matches", layout);
    matcher_.emplace(spec, evaluation_context(context()));
    measures_ = Evaluator(spec.measures, evaluation_context(context()));
    for (const ExprPtr& measure : spec.measures) {
      for (const std::size_t term : used_columns(measure)) measured_terms_.push_back(term);
    }
    std::sort(measured_terms_.begin(), measured_terms_.end());
    measured_terms_.erase(std::unique(measured_terms_.begin(), measured_terms_.end()), measured_terms_.end());
    partitions_->for_each([this](EntryId id) { schedule(id); });
  }

  Work process(int /*input*/, BatchPtr batch) override {
    const ColumnBatch& rows = columns_of(batch);
    keys_.read(rows);
    codec_.encode(rows, packed_);
    if (queue_) {
      hold(rows);
      return {};
    }
    std::vector<TimeQueue::Due> arrived;
    const Timestamp now = context().now();
    for (std::size_t row = 0; row < rows.size(); ++row) arrived.push_back({&keys_[row], now, {}, packed_[row]});
    match(rows, arrived);
    return {};
  }

  Work on_watermark(Timestamp watermark) override {
    return follows_watermarks() ? advance(watermark, Pause::safe_point) : Work();
  }

  Work on_timer(Timestamp now) override {
    while (time_out(now)) co_await Pause::output;
    if (const auto next = time_outs_.next_time()) context().wake_at(*next);
  }

  Work finish() override {
    co_await advance(max_timestamp, Pause::output);
    std::size_t waiting = 0;
    partitions_->for_each([&](EntryId id) { waiting += partitions_->value(id).waiting.size(); });
    if (waiting == 0) co_return;
    log::warn(
        "MATCH_RECOGNIZE left out {} matches, as Flink does: each waited for an earlier partial match that was still "
        "open when the input ended. Add WITHIN to the pattern to get them.",
        waiting);
  }

 private:
  /// In batch mode a join or a sort upstream emits rows after the only watermark.
  [[nodiscard]] bool follows_watermarks() const { return queue_ && context().job().mode == RuntimeMode::streaming; }

  Work advance(Timestamp now, Pause pause) {
    while (queue_) {
      const auto due = queue_->pop(now, context().batch_rows());
      if (due.empty()) break;
      match(unpack_rows(codec_, due), due);
      co_await pause;
    }
    while (time_out(now)) co_await pause;
  }

  void hold(const ColumnBatch& rows) {
    read_event_times(rows.column(spec.order.front().column), times_);
    ties_.encode(rows, sort_keys_);
    const Timestamp watermark = follows_watermarks() ? context().watermark() : min_timestamp;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (times_[row] <= watermark) {
        ++*late_rows_;
      } else {
        queue_->add({keys_[row], times_[row]}, sort_keys_[row], packed_[row]);
      }
    }
  }

  // The n-th rows of all partitions form the n-th wave.
  void match(const ColumnBatch& rows, std::span<const TimeQueue::Due> ordered) {
    std::size_t waves = 0;
    for (std::uint32_t row = 0; row < ordered.size(); ++row) {
      const auto entry = partitions_->find_or_insert(*ordered[row].key);
      entries_.push_back(entry.id);
      const std::size_t wave = rows_seen_[entry.id]++;
      waves = std::max(waves, wave + 1);
      if (waves_.size() < waves) waves_.emplace_back();
      waves_[wave].push_back({&entry.value, row, ordered[row].time, ordered[row].row});
    }
    matcher_->begin_batch(rows);
    for (auto& wave : std::span(waves_).first(waves)) {
      matcher_->advance(wave, found_);
      wave.clear();
    }
    conclude();
  }

  /// Handles up to a batch of partitions, and says whether there were any.
  bool time_out(Timestamp now) {
    while (entries_.size() < context().batch_rows()) {
      const auto due = time_outs_.pop(*partitions_, now);
      if (!due) break;
      matcher_->time_out(partitions_->mutate(due->second), now, entries_.size(), found_);
      entries_.push_back(due->second);
      rows_seen_[due->second] = 0;
    }
    const bool any = !entries_.empty();
    conclude();
    return any;
  }

  /// Emits what was found, and tidies the partitions that were touched.
  void conclude() {
    if (!found_.empty()) emit_matches();
    for (const EntryId id : entries_) {
      if (rows_seen_.erase(id) == 0) continue;
      if (partitions_->value(id).idle()) {
        partitions_->erase(id);
      } else {
        Matcher::trim(partitions_->mutate(id));
        schedule(id);
      }
    }
    entries_.clear();
  }

  void emit_matches() {
    std::stable_sort(found_.begin(), found_.end(), [](const MatchRef& a, const MatchRef& b) { return a.row < b.row; });
    std::vector<std::string_view> first_rows;
    first_rows.reserve(found_.size());
    for (const MatchRef& match : found_) first_rows.emplace_back(match.partition->rows[match.path.start].packed);
    std::vector<ColumnPtr> columns;
    for (const std::size_t column : spec.partition) {
      Column values(spec.types[column]);
      codec_.decode_field(first_rows, column, values);
      columns.push_back(share(std::move(values)));
    }
    const ColumnBatch measures = measures_.evaluate(matcher_->terms().evaluate(found_, measured_terms_));
    columns.insert(columns.end(), measures.columns().begin(), measures.columns().end());
    emit({std::move(columns), found_.size()});
    found_.clear();
  }

  void schedule(EntryId id) {
    const Timestamp time = matcher_->next_time_out(partitions_->value(id));
    time_outs_.schedule(*partitions_, id, time);
    if (!queue_ && time != max_timestamp) context().wake_at(time);
  }

  RowCodec codec_{spec.types};
  std::optional<TimeQueue> queue_;  ///< Only in event time.
  RowTable<MatchPartition>* partitions_ = nullptr;
  DueQueue time_outs_;
  std::int64_t* late_rows_ = nullptr;
  std::optional<Matcher> matcher_;
  Evaluator measures_;
  std::vector<std::size_t> measured_terms_;

  BatchKeys keys_{spec.partition};
  SortKeyEncoder ties_{order_within_a_millisecond(spec.types, spec.order)};
  PackedRows packed_;
  PackedRows sort_keys_;
  std::vector<Timestamp> times_;
  std::vector<EntryId> entries_;
  boost::unordered_flat_map<EntryId, std::uint32_t> rows_seen_;
  std::vector<std::vector<Matcher::Arrival>> waves_;
  std::vector<MatchRef> found_;
};

}  // namespace

OperatorFactory make_match_recognize(MatchSpec spec) {
  if (std::all_of(spec.pattern.begin(), spec.pattern.end(),
                  [](const PatternVariable& step) { return step.min == 0; })) {
    throw ConfigError("this pattern can produce an empty match. Give it a variable that is not optional.");
  }
  if (is_greedy(spec.pattern.back())) {
    throw ConfigError(fmt::format(
        "a pattern cannot end in a greedy quantifier, as '{0}' has. Make it reluctant by adding '?', or end the "
        "pattern with a variable for the first row that is not {0}.",
        spec.pattern.back().name));
  }
  return factory_of<MatchOperator>(std::move(spec));
}

}  // namespace weir
