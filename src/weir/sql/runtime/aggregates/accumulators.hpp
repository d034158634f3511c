#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/aggregate_function.hpp>
#include <weir/sql/runtime/aggregates/distinct_set.hpp>
#include <weir/sql/runtime/aggregates/group_pool.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {

/// All the aggregate calls of one operator in one subtask, with their FILTERs, NULLs and DISTINCT.
/// Every aggregating operator, in streaming and in batch mode, computes through this.
class Accumulators {
 public:
  /// Throws ConfigError if a call cannot do what is asked of it.
  Accumulators(std::span<const DataType> input, std::span<const AggregateCall> calls, Retraction retraction);

  /// Checkpoints the distinct values. Call it once, after declaring all the state that holds groups.
  void declare_state(OperatorContext& context);
  /// What stored groups must have been written by.
  [[nodiscard]] const std::string& layout() const { return layout_; }

  /// A group of no rows, for a key with this `key_hash_code`.
  [[nodiscard]] Group create(std::int32_t hash_code);
  /// Erases a group's distinct values. Call it before dropping a group, unless the operator is ending.
  void forget(GroupState group);
  /// The same for all groups, after dropping them, if `declare_state` was not called.
  void forget_all();
  [[nodiscard]] bool has_distinct() const { return !sets_.empty(); }

  /// Runs steps that all have a weight and do not emit.
  void apply(AggregateSteps steps, const ColumnBatch& batch);
  /// Runs any steps, and adds what they emit to `out`, a column for each call. Window functions run `row_steps`
  /// instead.
  void play(AggregateSteps steps, const ColumnBatch& batch, std::span<Column> out, AggregateSteps row_steps = {});
  /// Adds each group's results to `out`.
  void emit(std::span<const GroupState> groups, std::span<Column> out);
  /// An empty column for each call.
  [[nodiscard]] std::vector<Column> make_results(std::size_t capacity = 0) const;

  /// Also adds up the groups' rows. No group may be both merged into and merged from.
  /// The groups that are merged from belong to `source`: this, or accumulators of the same calls.
  void merge(std::span<const GroupMerge> merges, const Accumulators& source);

  /// For checkpoints, which hold the distinct values apart.
  void write(GroupState group, ByteWriter& out) const;
  [[nodiscard]] Group read(ByteReader& in);

  /// A partial result is a group with its distinct values, on its way to be merged elsewhere.
  void write_partial(GroupState group, ByteWriter& out);
  /// Merges `partials[rows[i]]` into `groups[i]`.
  void merge_partials(std::span<const GroupState> groups, RowIndices rows, const Column& partials);
  [[nodiscard]] static std::int64_t rows_in_partial(std::string_view partial);

  /// An estimate, without its distinct values.
  [[nodiscard]] std::size_t bytes_of(GroupState group) const;
  /// Whether a group can hold more than a fixed size and its distinct values.
  [[nodiscard]] bool groups_grow() const { return !pool_->with_objects().empty(); }
  [[nodiscard]] std::size_t distinct_values() const;
  [[nodiscard]] std::size_t distinct_bytes() const;

 private:
  /// The columns that a call reads, and which of their rows count.
  struct Inputs {
    std::vector<std::size_t> arguments;
    std::optional<std::size_t> filter;
    bool skips_nulls = false;
  };
  struct Call {
    Inputs inputs;
    std::unique_ptr<Accumulator> accumulator;
    bool distinct = false;
    bool is_window_function = false;
  };
  /// The calls that share distinct values. Unless those are counted, bit i of the marks is for `calls[i]`.
  struct SharedSet {
    std::vector<std::size_t> calls;
    std::unique_ptr<DistinctSet> values;
  };

  void share_distinct_values(std::size_t call);
  void lay_out(std::span<const DataType> input);
  [[nodiscard]] Group read_states(ByteReader& in);

  [[nodiscard]] ArgumentColumns arguments_of(const Call& call, const ColumnBatch& batch);
  [[nodiscard]] const bool* rows_that_count(const Inputs& inputs, AggregateSteps steps, const ColumnBatch& batch);
  /// Leaves in `marks_` what each step changes.
  void admit(SharedSet& set, AggregateSteps steps, const ColumnBatch& batch);
  [[nodiscard]] std::int8_t weight_of(std::int64_t change, std::size_t bit) const;
  void apply_changes(const SharedSet& set, AggregateSteps steps, std::span<const std::int64_t> changes,
                     ArgumentColumns arguments);
  void finish_merging(std::span<const GroupMerge> merges);

  bool retracts_;
  std::vector<Call> calls_;
  std::vector<DataType> result_types_;
  std::vector<SharedSet> sets_;
  std::string layout_;
  std::size_t plain_end_ = 0;
  std::optional<GroupPool> pool_;

  int key_groups_ = 1;
  GroupSerial next_serial_ = 0;
  GroupsBySerial restored_;

  // Reused from batch to batch.
  std::vector<AggregateStep> steps_;
  std::vector<std::int64_t> marks_;
  std::vector<std::uint32_t> changed_;
  std::vector<const Column*> arguments_;
  Column counted_{DataType::boolean()};
};

using AccumulatorsPtr = std::shared_ptr<Accumulators>;

}  // namespace weir
