#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include <weir/sql/runtime/aggregates/distinct_set.hpp>
#include <weir/table/row_key.hpp>

namespace weir {
namespace {

template <class V>
struct DistinctKey {
  GroupSerial group = 0;
  V value{};
};

struct DistinctEntry {
  std::int64_t marks = 0;
};

/// A key whose value is not copied unless it is inserted.
template <class V>
struct DistinctProbe {
  GroupSerial group;
  const V& value;
  explicit operator DistinctKey<V>() const { return {group, value}; }
};

template <class V>
struct DistinctCodec {
  using Key = DistinctKey<V>;

  std::vector<std::int32_t> hash_codes;  ///< One that falls in each key group.

  [[nodiscard]] static std::uint64_t hash(const auto& key) {
    if constexpr (std::is_same_v<V, RowKey>) {
      return hash_words(key.group, key.value.hash());
    } else {
      return hash_words(key.group, static_cast<std::uint64_t>(key.value));
    }
  }
  [[nodiscard]] static bool equal(const Key& key, const auto& probe) {
    return key.group == probe.group && key.value == probe.value;
  }
  [[nodiscard]] std::int32_t hash_code(const Key& key) const { return hash_codes[key.group >> group_serial_bits]; }
  static void write_key(ByteWriter& out, const Key& key) {
    out.fixed(key.group);
    serialize(out, key.value);
  }
  [[nodiscard]] static Key read_key(ByteReader& in) { return {in.fixed<GroupSerial>(), deserialize<V>(in)}; }
  static void write_value(ByteWriter& out, const DistinctEntry& entry) { out.varint(entry.marks); }
  [[nodiscard]] static DistinctEntry read_value(ByteReader& in) { return {static_cast<std::int64_t>(in.varint())}; }
  [[nodiscard]] static std::size_t heap_bytes(const Key& key, const DistinctEntry& /*entry*/) {
    if constexpr (std::is_same_v<V, RowKey>) return key.value.heap_bytes();
    return 0;
  }
  [[nodiscard]] static std::string layout() { return "distinct " + Serde<V>::layout(); }
};

std::vector<std::int32_t> hash_code_for_each_key_group(int key_groups) {
  std::vector<std::int32_t> codes(key_groups);
  for (std::int32_t code = 1, missing = key_groups; missing > 0; ++code) {
    if (std::exchange(codes[key_group_of(code, key_groups)], code) == 0) --missing;
  }
  return codes;
}

/// `V` is the value itself for one integer that is not NULL, and otherwise a RowKey.
template <class V>
class DistinctSetOf final : public DistinctSet {
  using Codec = DistinctCodec<V>;
  using Table = KeyedTable<DistinctKey<V>, DistinctEntry, Codec>;

 public:
  explicit DistinctSetOf(Layout layout) : layout_(std::move(layout)) { clear(); }

  void declare(OperatorState& state, const std::string& name, int key_groups, const GroupsBySerial& groups) override {
    table_ = &state.keyed<DistinctKey<V>, DistinctEntry, Codec>(name, {}, {hash_code_for_each_key_group(key_groups)});
    table_->for_each([&](EntryId id) {
      const auto group = groups.find(table_->key(id).group);
      group == groups.end() ? table_->erase(id) : link(group->second, id);
    });
  }

  void admit(AggregateSteps steps, ArgumentColumns arguments, std::span<std::int64_t> marks) override {
    if constexpr (std::is_same_v<V, RowKey>) {
      const auto keys = encode(steps, arguments);
      admit_values(steps, marks, [keys](std::size_t i) -> const V& { return keys[i]; });
    } else {
      const auto values = arguments[0]->values<V>();
      admit_values(steps, marks, [=](std::size_t i) -> const V& { return values[steps[i].row]; });
    }
  }

  void write_values(GroupState group, ByteWriter& out) override {
    for_each_value(group, [&](EntryId id) {
      out.varint(table_->value(id).marks);
      serialize(out, table_->key(id).value);
    });
    out.varint(0);
  }

  void merge_written(GroupState into, ByteReader& in) override {
    const std::size_t first = queued_count_;
    while (const std::uint64_t marks = in.varint())
      enqueue() = {into, deserialize<V>(in), static_cast<std::int64_t>(marks)};
    reverse_queue_from(first);
  }

  void merge(GroupMerge merge, const DistinctSet& source) override {
    const auto& from = static_cast<const DistinctSetOf&>(source);
    const std::size_t first = queued_count_;
    from.for_each_value(merge.from, [&](EntryId id) {
      enqueue() = {merge.into, from.table_->key(id).value, from.table_->value(id).marks};
    });
    reverse_queue_from(first);
  }

  const Merged& finish_merging() override {
    const std::size_t count = std::exchange(queued_count_, 0);
    merged_.steps.resize(count);
    merged_.changes.resize(count);
    merged_.values = make_columns(layout_.types, count);
    for (std::uint32_t i = 0; i < count; ++i) {
      merged_.steps[i] = {queued_[i].group, i, 1};
      merged_.changes[i] = queued_[i].marks;
      if constexpr (std::is_same_v<V, RowKey>) {
        decode_key(queued_[i].value, merged_.values);
      } else {
        merged_.values[0].push(queued_[i].value);
      }
    }
    admit_values(merged_.steps, merged_.changes, [this](std::size_t i) -> const V& { return queued_[i].value; });
    return merged_;
  }

  void forget(GroupState group) override {
    for_each_value(group, [&](EntryId id) { table_->erase(id); });
    list_of(group) = 0;
  }

  void clear() override {
    undeclared_ = std::make_unique<Table>();
    table_ = undeclared_.get();
  }

  [[nodiscard]] const EntryTable& entries() const override { return *table_; }

 private:
  struct Queued {
    GroupState group = nullptr;
    V value{};
    std::int64_t marks = 0;
  };

  [[nodiscard]] GroupSerial serial_of(GroupState group) const {
    return *reinterpret_cast<const GroupSerial*>(group + layout_.serial_offset);
  }
  [[nodiscard]] std::uint32_t& list_of(GroupState group) const {
    return *reinterpret_cast<std::uint32_t*>(group + layout_.list_offset);
  }

  /// Newest first. `visit` may erase its entry.
  void for_each_value(GroupState group, const auto& visit) const {
    for (std::uint32_t link = list_of(group); link != 0;) visit(std::exchange(link, next_[link - 1]) - 1);
  }

  void link(GroupState group, EntryId id) {
    if (id >= next_.size()) {
      next_.resize(table_->id_limit() + 1024);
      if (layout_.counts) previous_.resize(next_.size());
    }
    const std::uint32_t next = next_[id] = std::exchange(list_of(group), id + 1);
    if (!layout_.counts) return;
    previous_[id] = 0;
    if (next != 0) previous_[next - 1] = id + 1;
  }

  void unlink(GroupState group, EntryId id) {
    (previous_[id] == 0 ? list_of(group) : next_[previous_[id] - 1]) = next_[id];
    if (next_[id] != 0) previous_[next_[id] - 1] = previous_[id];
  }

  /// Makes room for a value that waits to be merged.
  Queued& enqueue() {
    if (queued_count_ == queued_.size()) [[unlikely]] {
      queued_.resize(2 * queued_count_ + 64);
    }
    return queued_[queued_count_++];
  }

  /// Lists run from the newest value, but a call must see them from the oldest.
  void reverse_queue_from(std::size_t first) { std::reverse(queued_.begin() + first, queued_.begin() + queued_count_); }

  /// A key for each step. The steps may cover only a little of the columns, as in a long partition of OVER.
  std::span<const RowKey> encode(AggregateSteps steps, ArgumentColumns arguments) {
    rows_.resize(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) rows_[i] = steps[i].row;
    std::vector<Column> taken;
    std::vector<const Column*> columns;
    taken.reserve(arguments.size());
    for (const Column* argument : arguments) columns.push_back(&taken.emplace_back(argument->take(rows_)));
    return encoder_.encode(columns, steps.size());
  }

  void admit_values(AggregateSteps steps, std::span<std::int64_t> marks, const auto& value_at) {
    const auto probe_at = [&](std::size_t i) { return DistinctProbe<V>{serial_of(steps[i].group), value_at(i)}; };
    hashes_.resize(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) hashes_[i] = Codec::hash(probe_at(i));
    table_->for_each_prefetched(hashes_, [&](std::size_t i) {
      if (marks[i] == 0) return;
      EntryId id = table_->find(probe_at(i), hashes_[i]);
      if (id == no_entry) {
        id = table_->insert(static_cast<DistinctKey<V>>(probe_at(i)), hashes_[i]);
        link(steps[i].group, id);
      }
      marks[i] = layout_.counts ? add_count(steps[i].group, id, marks[i]) : add_bits(id, marks[i]);
    });
  }

  std::int64_t add_bits(EntryId id, std::int64_t bits) {
    const std::int64_t fresh = bits & ~table_->value(id).marks;
    if (fresh != 0) table_->mutate(id).marks |= fresh;
    return fresh;
  }

  std::int64_t add_count(GroupState group, EntryId id, std::int64_t count) {
    const std::int64_t before = table_->value(id).marks;
    const std::int64_t after = table_->mutate(id).marks += count;
    if (after == 0) {
      unlink(group, id);
      table_->erase(id);
    }
    return (after > 0 ? 1 : 0) - (before > 0 ? 1 : 0);
  }

  Layout layout_;
  std::unique_ptr<Table> undeclared_;
  Table* table_ = nullptr;
  // The lists, by entry id. Apart from the entries, so that following one seldom misses the cache. Links count from 1.
  std::vector<std::uint32_t> next_;
  std::vector<std::uint32_t> previous_;  ///< Only where single values are erased.
  KeyEncoder encoder_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint64_t> hashes_;
  std::vector<Queued> queued_;
  std::size_t queued_count_ = 0;
  Merged merged_;
};

}  // namespace

std::unique_ptr<DistinctSet> DistinctSet::make(Layout layout) {
  if (layout.types.size() == 1 && layout.types[0].storage() == Storage::int64 && !layout.has_nulls) {
    return std::make_unique<DistinctSetOf<std::int64_t>>(std::move(layout));
  }
  return std::make_unique<DistinctSetOf<RowKey>>(std::move(layout));
}

}  // namespace weir
