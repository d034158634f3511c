#include <weir/sql/functions/operator_context.hpp>
#include <weir/sql/runtime/joins/join_rows.hpp>
#include <weir/sql/runtime/rows/blob.hpp>
#include <weir/sql/runtime/rows/time_queue.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {
namespace {

/// Plays both inputs back in order of time, so that only the current version of each key has to be kept.
class TemporalJoin final : public SqlOperator<TemporalJoinSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override {
    queue_.emplace(context(), left_codec_.layout() + " and " + sides_[right_input].layout());
    versions_ = &declare_row_table<Version>(context(), "versions", sides_[right_input].layout());
    if (spec.join.condition) {
      condition_columns_ = used_columns(spec.join.condition);
      condition_ = Evaluator({}, spec.join.condition, evaluation_context(context()));
    }
  }

  Work process(int input, BatchPtr batch) override {
    const ColumnBatch& rows = columns_of(batch);
    const JoinSide& side = sides_[input];
    keys_[input].read(rows);
    read_event_times(rows.column(input == left_input ? spec.left_time : spec.right_time), times_);
    if (input == left_input) {
      left_codec_.encode(rows, packed_);
    } else {
      side.codec.encode(rows.select(side.stored), packed_);
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const RowKind kind = rows.kind(row);
      const TimedKey::View at{keys_[input][row], times_[row]};
      if (input == left_input) {
        queue_->add(at, left_row, record_.assign(1, static_cast<char>(kind)).append(packed_[row]));
      } else if (kind != RowKind::update_before && side.can_match(rows, row)) {
        queue_->add(at, version_row, kind == RowKind::remove ? std::string_view() : packed_[row]);
      }
    }
    return {};
  }

  Work on_watermark(Timestamp watermark) override {
    while (true) {
      const auto due = queue_->pop(watermark, context().batch_rows());
      if (due.empty()) co_return;
      play(due);
      co_await Pause::safe_point;
    }
  }

 private:
  // Sort keys: a version is in force from its own time on.
  static constexpr std::string_view version_row = "0";
  static constexpr std::string_view left_row = "1";

  struct Version {
    Timestamp since = min_timestamp;
    Blob row;
  };

  void play(std::span<const TimeQueue::Due> due) {
    std::vector<TimeQueue::Due> lefts;
    std::vector<RowKind> kinds;
    Column partners(DataType::bytes());
    for (TimeQueue::Due next : due) {
      if (next.sort_key == version_row) {
        apply(next);
        continue;
      }
      const EntryId id = versions_->find(*next.key);
      const bool in_force = id != no_entry && versions_->value(id).since <= next.time;
      partners.push_string(in_force ? versions_->value(id).row.view() : std::string_view());
      kinds.push_back(static_cast<RowKind>(next.row.front()));
      next.row.remove_prefix(1);
      lefts.push_back(next);
    }
    if (!lefts.empty()) join(unpack_rows(left_codec_, lefts), kinds, partners.mutable_values<std::string_view>());
  }

  void apply(const TimeQueue::Due& change) {
    const auto [id, inserted, version] = versions_->find_or_insert(*change.key);
    if (change.time < version.since) return;
    if (change.row.empty()) return versions_->erase(id);
    version.since = change.time;
    version.row.assign(change.row);
  }

  void join(const ColumnBatch& lefts, std::span<const RowKind> kinds, std::span<std::string_view> partners) {
    if (spec.join.condition) {
      for (std::uint32_t row = 0; row < lefts.size(); ++row) {
        if (!partners[row].empty()) pairs_.add(row, partners[row]);
      }
      std::vector<bool> passed(lefts.size());
      for (const std::uint32_t pair : condition_.select(pairs_.view(left_input, lefts, condition_columns_))) {
        passed[pairs_.arrived(pair)] = true;
      }
      pairs_.clear();
      for (std::size_t row = 0; row < lefts.size(); ++row) {
        if (!passed[row]) partners[row] = {};
      }
    }
    for (std::uint32_t row = 0; row < lefts.size(); ++row) {
      if (!partners[row].empty() || sides_[left_input].emits_unmatched) pairs_.add(row, partners[row], kinds[row]);
    }
    emit(pairs_.take(left_input, lefts, spec.join.output));
  }

  JoinSides sides_{JoinSide(spec.join, left_input), JoinSide(spec.join, right_input)};
  RowCodec left_codec_{spec.join.left.types};
  std::vector<std::size_t> condition_columns_;
  Evaluator condition_;
  /// A left row is its kind and its packed columns. An empty version is a deletion.
  std::optional<TimeQueue> queue_;
  RowTable<Version>* versions_ = nullptr;

  std::array<BatchKeys, 2> keys_{BatchKeys(spec.join.left.key), BatchKeys(spec.join.right.key)};
  std::vector<Timestamp> times_;
  PackedRows packed_;
  std::string record_;
  JoinRows pairs_{sides_};
};

}  // namespace

OperatorFactory make_temporal_join(TemporalJoinSpec spec) { return factory_of<TemporalJoin>(std::move(spec)); }

}  // namespace weir
