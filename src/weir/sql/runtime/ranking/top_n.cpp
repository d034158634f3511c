#include <algorithm>

#include <weir/sql/runtime/aggregates/window_clock.hpp>
#include <weir/sql/runtime/ranking/keep_best.hpp>
#include <weir/sql/runtime/ranking/ranking.hpp>
#include <weir/sql/runtime/rows/time_queue.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {
namespace {

std::string ranked_layout(const RankSpec& rank) {
  return describe_rows(rank.types, rank.partition, RowCodec(rank.types)) + describe_order(rank.types, rank.order) +
         " up to " + std::to_string(rank.last);
}

/// Reports each change as it happens.
class TopN final : public SqlOperator<TopNSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override {
    const std::string layout = ranked_layout(spec.rank) + (keeps_all_ ? " and beyond" : "");
    table_ = &declare_row_table<RankedRows>(context(), "ranked rows", layout, spec.state_ttl);
  }

  Work process(int /*input*/, BatchPtr batch) override {
    if (spec.state_ttl) table_->expire(context().now());
    find_contenders(columns_of(batch));
    for (std::size_t next = 0; next < contenders_.size();) {
      next = apply(columns_of(batch), next);
      emit(output_.take());
      if (next < contenders_.size()) co_await Pause::output;
    }
  }

 private:
  // Most rows of a busy partition lose at once, and are not even packed.
  void find_contenders(const ColumnBatch& rows) {
    keys_.read(rows);
    order_.encode(rows, sort_keys_);
    contenders_.clear();
    table_->for_each_prefetched(keys_.hashes(), [&](std::size_t row) {
      const EntryId id = table_->find(keys_[row], keys_.hash(row));
      if (keeps_all_ || (!is_retraction(rows.kind(row)) && (id == no_entry || contends(table_->value(id), row)))) {
        contenders_.push_back(row);
      }
    });
    output_.codec().encode(rows, contenders_, packed_);
  }

  [[nodiscard]] bool contends(const RankedRows& ranked, std::size_t row) const {
    if (!ranking_.excludes(ranked, sort_keys_[row])) return true;
    return spec.improving_key && ranked[ranked.size() - 1].sort_key() == sort_keys_[row];  // It may be that row.
  }

  /// Goes on from contender `next` until the output is full.
  std::size_t apply(const ColumnBatch& rows, std::size_t next) {
    for (const std::size_t full = context().batch_rows(); next < contenders_.size() && output_.size() < full; ++next) {
      const std::uint32_t row = contenders_[next];
      const auto [id, inserted, ranked] = table_->find_or_insert(keys_[row], keys_.hash(row));
      if (is_retraction(rows.kind(row))) {
        erase(ranked, sort_keys_[row], packed_[next]);
      } else if (!spec.improving_key || !improve(ranked, sort_keys_[row], packed_[next])) {
        insert(ranked, sort_keys_[row], packed_[next]);
      }
      if (ranked.size() == 0) table_->erase(id);
    }
    return next;
  }

  void insert(RankedRows& ranked, std::string_view sort_key, std::string_view packed) {
    if (!keeps_all_ && ranking_.excludes(ranked, sort_key)) return;
    const std::size_t position = ranked.upper_bound(sort_key);
    ranking_.report_insert(ranked, position, sort_key, packed, output_);
    ranked.insert(position, sort_key, packed);
    if (!keeps_all_) ranking_.trim(ranked);
  }

  /// Replaces the row with the same unique key, if that is among the kept ones.
  bool improve(RankedRows& ranked, std::string_view sort_key, std::string_view packed) {
    std::size_t from = ranked.lower_bound(sort_key);
    while (from < ranked.size() && !output_.same_in(*spec.improving_key, packed, ranked[from].packed())) ++from;
    if (from == ranked.size()) return false;
    const std::size_t to = std::min(from, ranked.upper_bound(sort_key));
    ranking_.report_move(ranked, from, to, packed, output_);
    ranked.erase(from);
    ranked.insert(to, sort_key, packed);
    return true;
  }

  void erase(RankedRows& ranked, std::string_view sort_key, std::string_view packed) {
    const std::optional<std::size_t> position = ranked.find(sort_key, packed);
    if (!position) return;  // It has expired.
    ranking_.report_erase(ranked, *position, output_);
    ranked.erase(*position);
  }

  bool keeps_all_ = !spec.append_only && !spec.improving_key;  ///< Any row may move up when another is retracted.
  Ranking ranking_{spec.rank, spec.emit_update_before};
  RowTable<RankedRows>* table_ = nullptr;
  BatchKeys keys_{spec.rank.partition};
  SortKeyEncoder order_{spec.rank.order};
  PackedRows sort_keys_;
  PackedRows packed_;
  std::vector<std::uint32_t> contenders_;
  RowOutput output_{spec.rank.types, spec.rank.emit_rank};
};

struct FinalTopNSpec {
  WindowTopNSpec top;
  bool windowed = true;  ///< Otherwise the whole input is one window.
};

/// Reports each partition once, when its window closes.
class FinalTopN final : public SqlOperator<FinalTopNSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override {
    table_ = &declare_timed_table<RankedRows>(context(), "ranked rows", ranked_layout(rank_));
    due_ = DueEntries(*table_);
    late_rows_ = &context().counter(late_records_counter);
  }

  Work process(int /*input*/, BatchPtr batch) override {
    find_contenders(columns_of(batch));
    for (std::size_t i = 0; i < contenders_.size(); ++i) {
      const std::uint32_t row = contenders_[i];
      const auto [id, inserted, ranked] =
          table_->find_or_insert(TimedKey::View{keys_[row], ends_[row]}, keys_.hash(row));
      if (inserted) due_.add(ends_[row], id);
      if (loses(ranked, sort_keys_[row])) continue;
      if (spec.top.later_wins_ties) ranked.truncate(0);
      ranked.insert(ranked.upper_bound(sort_keys_[row]), sort_keys_[row], packed_[i]);
      ranking_.trim(ranked);
    }
    return {};
  }

  Work on_watermark(Timestamp watermark) override {
    return spec.windowed ? report(clock_.closed_until(watermark), Pause::safe_point) : Work();
  }
  Work finish() override { return report(max_timestamp, Pause::output); }

 private:
  [[nodiscard]] bool loses(const RankedRows& ranked, std::string_view sort_key) const {
    return ranking_.excludes(ranked, sort_key) && !(spec.top.later_wins_ties && ranked[0].sort_key() == sort_key);
  }

  void find_contenders(const ColumnBatch& rows) {
    if (spec.windowed) {
      read_event_times(rows.column(spec.top.window_end), ends_);
    } else {
      ends_.assign(rows.size(), max_timestamp);
    }
    const Timestamp closed = spec.windowed ? clock_.closed_until(context().watermark()) : min_timestamp;
    keys_.read(rows, ends_);
    order_.encode(rows, sort_keys_);
    contenders_.clear();
    table_->for_each_prefetched(keys_.hashes(), [&](std::size_t row) {
      if (ends_[row] <= closed) return void(++*late_rows_);
      const EntryId id = table_->find(TimedKey::View{keys_[row], ends_[row]}, keys_.hash(row));
      if (id == no_entry || !loses(table_->value(id), sort_keys_[row])) contenders_.push_back(row);
    });
    output_.codec().encode(rows, contenders_, packed_);
  }

  Work report(Timestamp until, Pause between_partitions) {
    for (EntryId id = due_.pop(until); id != no_entry; id = due_.pop(until)) {
      const RankedRows ranked = std::move(table_->mutate(id));
      table_->erase(id);
      for (auto group = ranking_.next_group(ranked, {}); group.begin < group.end;
           group = ranking_.next_group(ranked, group)) {
        for (std::size_t at = group.begin; at < group.end && ranking_.in_range(group.rank); ++at) {
          if (flush_if_full()) co_await Pause::output;
          output_.add(RowKind::insert, ranked[at].packed(), group.rank);
        }
      }
      if (flush_if_full()) co_await between_partitions;
    }
    if (output_.size() > 0) emit(output_.take());
  }

  bool flush_if_full() {
    if (output_.size() < context().batch_rows()) return false;
    emit(output_.take());
    return true;
  }

  const RankSpec& rank_ = spec.top.rank;
  Ranking ranking_{rank_, false};
  WindowClock clock_{spec.top.time_zone};
  TimedTable<RankedRows>* table_ = nullptr;
  DueEntries due_;
  std::int64_t* late_rows_ = nullptr;
  BatchKeys keys_{rank_.partition};
  SortKeyEncoder order_{rank_.order};
  std::vector<Timestamp> ends_;
  PackedRows sort_keys_;
  PackedRows packed_;
  std::vector<std::uint32_t> contenders_;
  RowOutput output_{rank_.types, rank_.emit_rank};
};

}  // namespace

OperatorFactory make_top_n(TopNSpec spec) {
  if (spec.final_only) return factory_of<FinalTopN>(FinalTopNSpec{{.rank = std::move(spec.rank)}, false});
  const RankSpec& rank = spec.rank;
  if (spec.append_only && rank.function == RankFunction::row_number && rank.first <= 1 && rank.last == 1) {
    return make_keep_best({std::move(spec)});
  }
  return factory_of<TopN>(std::move(spec));
}

OperatorFactory make_window_top_n(WindowTopNSpec spec) {
  spec.later_wins_ties &= spec.rank.last == 1 && spec.rank.function == RankFunction::row_number;
  return factory_of<FinalTopN>(FinalTopNSpec{std::move(spec)});
}

}  // namespace weir
