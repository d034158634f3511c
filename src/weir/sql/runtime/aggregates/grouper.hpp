#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <weir/checkpoint/keyed_table.hpp>
#include <weir/sql/runtime/aggregates/accumulators.hpp>
#include <weir/sql/runtime/aggregates/aggregation.hpp>
#include <weir/table/row_key.hpp>

namespace weir {

/// What the codecs of all tables that hold groups by key have in common. It keeps the groups' pool alive.
template <class V>
struct GroupCodecBase : DefaultCodec<RowKey, V> {
  AccumulatorsPtr accumulators;
  std::string description;

  [[nodiscard]] std::string layout() const { return description; }
};

struct GroupCodec : GroupCodecBase<Group> {
  [[nodiscard]] std::size_t heap_bytes(const RowKey& key, const Group& group) const {
    return key.heap_bytes() + accumulators->bytes_of(group.get());
  }
  void write_value(ByteWriter& out, const Group& group) const { accumulators->write(group.get(), out); }
  [[nodiscard]] Group read_value(ByteReader& in) const { return accumulators->read(in); }
};

using GroupTable = KeyedTable<RowKey, Group, GroupCodec>;

/// Takes an Aggregation's rows, or its partial results, into tables of groups, and makes columns of those groups.
class Grouper {
 public:
  /// The entries that `find` found, and their groups: one for each row.
  struct Found {
    std::span<const EntryId> ids;
    std::span<const GroupState> groups;
  };

  Grouper(const Aggregation& aggregation, AggregatePhase phase);

  [[nodiscard]] Accumulators& accumulators() const { return *accumulators_; }
  [[nodiscard]] const std::vector<DataType>& key_types() const { return key_types_; }
  /// `kind` tells the state of one kind of operator or window from that of another.
  template <class Codec = GroupCodec>
  [[nodiscard]] Codec codec(const std::string& kind) const {
    return {{{}, accumulators_, kind + layout_}};
  }

  /// From here on, batches are what `partials` gives.
  void take_partials();

  /// Starts on a batch: the next three refer to it. Gives its keys.
  std::span<const RowKey> begin(const ColumnBatch& batch);
  /// 0, 1, 2... for each row.
  [[nodiscard]] RowIndices all_rows();
  /// Finds or makes each row's group, ready for writing.
  Found find(GroupTable& table, RowIndices rows);
  /// Adds each row, or partial result, to its group.
  void add(std::span<const GroupState> groups, RowIndices rows, const ColumnBatch& batch);

  /// All of that, for a whole batch.
  void add_all(GroupTable& table, const ColumnBatch& batch);

  /// Merges every group of `from` into its key's group in `into`. `from` may be of another, equal Grouper.
  void merge(GroupTable& into, const GroupTable& from);
  /// Call before dropping a table.
  void forget(const GroupTable& table) const;

  /// Replaces the one table of an operator that declares no state with an empty one.
  void start_afresh(std::unique_ptr<GroupTable>& table) const;

  /// The next `count` entries at most, from `next` on, which it advances. Empty at the end.
  [[nodiscard]] static std::vector<EntryId> next_entries(const GroupTable& table, EntryId& next, std::size_t count);
  /// The key columns of the batch that `begin` was given, each group's always spelt the same.
  [[nodiscard]] ColumnBatch keys_of(const ColumnBatch& batch) const;
  [[nodiscard]] std::vector<Column> key_columns(std::span<const RowKey* const> keys) const;
  [[nodiscard]] std::vector<Column> key_columns(const GroupTable& table, std::span<const EntryId> ids) const;
  /// The keys, then a column for each call.
  [[nodiscard]] std::vector<Column> results(std::span<const RowKey* const> keys,
                                            std::span<const GroupState> groups) const;
  [[nodiscard]] std::vector<Column> results(const GroupTable& table, std::span<const EntryId> ids) const;
  /// The keys, then the partial results.
  [[nodiscard]] std::vector<Column> partials(const GroupTable& table, std::span<const EntryId> ids);

 private:
  Found find(GroupTable& table, std::size_t count, const auto& key_at);

  AccumulatorsPtr accumulators_;
  bool takes_partials_ = false;
  std::vector<DataType> key_types_;
  std::string layout_;
  std::vector<std::size_t> key_positions_;
  KeyEncoder encoder_;

  std::span<const RowKey> keys_;
  std::vector<std::uint32_t> all_rows_;
  std::vector<std::uint64_t> hashes_;
  std::vector<EntryId> ids_;
  std::vector<GroupState> groups_;
  std::vector<AggregateStep> steps_;
  ByteWriter partial_;
};

/// Throws ConfigError, before the job starts, if a call cannot do what the aggregation asks of it.
void check_aggregation(const Aggregation& aggregation);
/// The types of `Grouper::partials`.
[[nodiscard]] std::vector<DataType> partial_types_of(const Aggregation& aggregation);

/// Erases the entries whose time to live is over, each after `on_expired(id)`, and asks for a timer for the next.
void expire_and_wake(EntryTable& table, Duration time_to_live, OperatorContext& context, const auto& on_expired) {
  if (time_to_live.count() == 0) return;
  const Timestamp now = context.now();
  table.expire(now, on_expired);
  context.wake_at(std::min(table.next_expiry(), saturating_add(now, time_to_live.count())));
}

[[nodiscard]] inline std::int8_t weight_of(RowKind kind) { return is_retraction(kind) ? -1 : 1; }

}  // namespace weir
