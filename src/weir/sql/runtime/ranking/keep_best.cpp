#include <weir/sql/runtime/ranking/keep_best.hpp>
#include <weir/sql/runtime/rows/blob.hpp>
#include <weir/sql/runtime/rows/row_output.hpp>
#include <weir/sql/runtime/rows/row_table.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {
namespace {

class KeepBest final : public SqlOperator<KeepBestSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override {
    const RowCodec stored = spec.top.emit_update_before ? output_.codec() : RowCodec();
    table_ = &declare_row_table<Best>(
        context(), "best rows",
        describe_rows(rank_.types, rank_.partition, stored) + describe_order(rank_.types, rank_.order),
        spec.top.state_ttl);
  }

  Work process(int /*input*/, BatchPtr batch) override {
    const ColumnBatch& rows = columns_of(batch);
    if (spec.top.state_ttl) table_->expire(context().now());
    find_winners(rows);
    if (winners_.empty()) return {};
    ColumnBatch changes = spec.top.emit_update_before ? replace_rows(rows) : as_upserts(rows);
    if (changes.size() > 0) emit(std::move(changes));
    return {};
  }

 private:
  struct Best {
    RowKey sort_key;  ///< For its 23 bytes without an allocation.
    Blob row;         ///< Only to be retracted.
  };

  void find_winners(const ColumnBatch& rows) {
    keys_.read(rows);
    order_.encode(rows, sort_keys_);
    winners_.clear();
    entries_.clear();
    kinds_.clear();
    table_->for_each_prefetched(keys_.hashes(), [&](std::size_t row) {
      EntryId id = table_->find(keys_[row], keys_.hash(row));
      if (id == no_entry) {
        id = table_->insert(keys_[row], keys_.hash(row), Best{RowKey(sort_keys_[row]), {}});
        kinds_.push_back(RowKind::insert);
      } else {
        const int order = sort_keys_[row].compare(table_->value(id).sort_key.bytes());
        if (order > 0 || (order == 0 && !spec.later_wins_ties)) return;
        table_->mutate(id).sort_key = RowKey(sort_keys_[row]);
        kinds_.push_back(RowKind::update_after);
      }
      winners_.push_back(row);
      entries_.push_back(id);
    });
  }

  ColumnBatch as_upserts(const ColumnBatch& rows) {
    std::vector<ColumnPtr> columns = winners_.size() == rows.size() ? rows.columns() : rows.take(winners_).columns();
    if (rank_.emit_rank) {
      columns.push_back(share(Column::constant(DataType::bigint().not_null(), std::int64_t{1}, winners_.size())));
    }
    return {std::move(columns), winners_.size(), batch_kinds(kinds_)};
  }

  ColumnBatch replace_rows(const ColumnBatch& rows) {
    output_.codec().encode(rows, winners_, packed_);
    for (std::size_t i = 0; i < winners_.size(); ++i) {
      Blob& kept = table_->mutate(entries_[i]).row;
      if (kinds_[i] == RowKind::update_after) {
        if (spec.compared && output_.same_in(*spec.compared, kept.view(), packed_[i])) continue;
        output_.add(RowKind::update_before, kept.view(), 1);
      }
      output_.add(kinds_[i], packed_[i], 1);
      kept.assign(packed_[i]);
    }
    return output_.take();
  }

  const RankSpec& rank_ = spec.top.rank;
  RowTable<Best>* table_ = nullptr;
  BatchKeys keys_{rank_.partition};
  SortKeyEncoder order_{rank_.order};
  PackedRows sort_keys_;
  PackedRows packed_;
  std::vector<std::uint32_t> winners_;  ///< Rows that were the best of their partition when they came.
  std::vector<EntryId> entries_;
  std::vector<RowKind> kinds_;
  RowOutput output_{rank_.types, rank_.emit_rank};
};

}  // namespace

OperatorFactory make_keep_best(KeepBestSpec spec) { return factory_of<KeepBest>(std::move(spec)); }

}  // namespace weir
