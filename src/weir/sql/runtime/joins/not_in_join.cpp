#include <unordered_map>

#include <weir/sql/runtime/joins/join_rows.hpp>
#include <weir/sql/runtime/joins/special_joins.hpp>
#include <weir/sql/runtime/rows/row_bag.hpp>
#include <weir/sql/runtime/rows/row_table.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {
namespace {

/// The rows of both inputs that have one value, or NULL.
struct NotInSlot {
  std::int64_t right_rows = 0;
  RowBag left_rows;
};

/// The rows that agree in the other key columns, those of a correlated subquery.
struct NotInGroup {
  [[nodiscard]] bool passes(const NotInSlot& slot) const {
    return right_rows == 0 || (&slot != &null && null.right_rows == 0 && slot.right_rows == 0);
  }
  [[nodiscard]] bool empty() const { return right_rows == 0 && by_value.empty() && null.left_rows.empty(); }
  [[nodiscard]] std::size_t heap_bytes() const { return weir::heap_bytes(by_value) + null.left_rows.heap_bytes(); }

  std::int64_t right_rows = 0;
  NotInSlot null;
  std::unordered_map<RowKey, NotInSlot, RowKeyHash> by_value;
};

}  // namespace

template <>
struct Serde<NotInGroup> {
  static void write(ByteWriter& out, const NotInGroup& group) {
    serialize(out, group.right_rows);
    serialize(out, group.null);
    serialize(out, group.by_value);
  }
  static NotInGroup read(ByteReader& in) {
    return {deserialize<std::int64_t>(in), deserialize<NotInSlot>(in), deserialize<decltype(NotInGroup::by_value)>(in)};
  }
  static std::string layout() { return "rows by value"; }
};

namespace {

/// NOT IN by hashing. As a condition that a NULL also meets, it would try every pair of rows.
class NotInJoin final : public SqlOperator<RegularJoinSpec> {
 public:
  using SqlOperator::SqlOperator;

  void open() override { groups_ = &declare_row_table<NotInGroup>(context(), "rows", sides_[left_input].layout()); }
  [[nodiscard]] int first_input() const override { return right_input; }

  Work process(int input, BatchPtr batch) override {
    const ColumnBatch& rows = columns_of(batch);
    keys_[input].read(rows);
    values_[input].read(rows);
    if (input == left_input) {
      take_left(rows);
      co_return;
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!is_in_a_group(right_input, rows, row)) continue;
      const EntryId id = take_right(rows, row);
      if (!flipped_.empty()) co_await report(is_retraction(rows.kind(row)) ? RowKind::insert : RowKind::remove);
      tidy(id, values_[right_input][row]);
    }
  }

  Work end_input(int input) override {
    if (input == left_input) co_return;
    right_ended_ = true;
    for (EntryId id = 0; spec.final_only && id < groups_->id_limit(); ++id) {
      if (!groups_->is_live(id)) continue;
      add_passing(groups_->value(id), nullptr);
      co_await report(RowKind::insert);
    }
  }

 private:
  static std::vector<std::size_t> all_but_last(const std::vector<std::size_t>& key) {
    return {key.begin(), key.end() - 1};
  }

  [[nodiscard]] bool is_in_a_group(int input, const ColumnBatch& rows, std::size_t row) const {
    const std::vector<std::size_t>& key = sides_[input].input.key;
    for (std::size_t i = 0; i + 1 < key.size(); ++i) {
      if (rows.column(key[i]).is_null(row) && (spec.join.null_safe.empty() || !spec.join.null_safe[i])) return false;
    }
    return true;
  }

  NotInSlot& slot_of(NotInGroup& group, int input, const ColumnBatch& rows, std::size_t row) {
    const bool is_null = rows.column(sides_[input].input.key.back()).is_null(row);
    return is_null ? group.null : group.by_value[values_[input][row]];
  }

  void take_left(const ColumnBatch& rows) {
    const JoinSide& left = sides_[left_input];
    if (!right_ended_) left.codec.encode(rows.select(left.stored), packed_);
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      const bool passes = !is_in_a_group(left_input, rows, row) || keep_left(rows, row);
      if (passes) out_.add(row, {}, rows.kind(row));
    }
    emit(out_.take(left_input, rows, spec.join.output));
  }

  /// Says whether to emit the row.
  bool keep_left(const ColumnBatch& rows, std::size_t row) {
    const auto [id, inserted, group] = groups_->find_or_insert(keys_[left_input][row], keys_[left_input].hash(row));
    NotInSlot& slot = slot_of(group, left_input, rows, row);
    const bool passes = group.passes(slot);
    if (!right_ended_ && is_retraction(rows.kind(row))) {
      slot.left_rows.remove(packed_[row]);
    } else if (!right_ended_ && (passes || !spec.join.right.append_only)) {
      slot.left_rows.add(packed_[row]);
    }
    tidy(id, values_[left_input][row]);
    return passes && (right_ended_ || !spec.final_only);
  }

  /// Leaves in `flipped_` the left rows that the change lets pass, or stops.
  EntryId take_right(const ColumnBatch& rows, std::size_t row) {
    const auto [id, inserted, group] = groups_->find_or_insert(keys_[right_input][row], keys_[right_input].hash(row));
    NotInSlot& slot = slot_of(group, right_input, rows, row);
    const std::int64_t change = is_retraction(rows.kind(row)) ? -1 : 1;
    if (slot.right_rows + change < 0) return id;
    // What flips is what passes without this row and meets it.
    const auto count = [&, &counted = group] {
      slot.right_rows += change;
      counted.right_rows += change;
    };
    if (change < 0) count();
    if (!spec.final_only && slot.right_rows == 0) add_passing(group, &slot == &group.null ? nullptr : &slot);
    if (change > 0) count();
    return id;
  }

  /// Of those with a NULL, and those in one slot or else in all.
  void add_passing(const NotInGroup& group, const NotInSlot* only) {
    const auto add = [&](const NotInSlot& slot) {
      if (group.passes(slot) && !slot.left_rows.empty()) flipped_.push_back(&slot.left_rows);
    };
    add(group.null);
    if (only != nullptr) return add(*only);
    for (const auto& [value, slot] : group.by_value) add(slot);
  }

  Work report(RowKind kind) {
    for (const RowBag* bag : flipped_) {
      for (std::uint32_t offset = 0; offset < bag->end(); offset += bag->at(offset).stride()) {
        if (!bag->at(offset).removed) out_.add(JoinRows::no_row, bag->at(offset).row(), kind);
        if (out_.size() < context().batch_rows()) continue;
        emit(out_.take(right_input, {}, spec.join.output));
        co_await Pause::output;
      }
    }
    flipped_.clear();
    if (out_.size() > 0) emit(out_.take(right_input, {}, spec.join.output));
  }

  void tidy(EntryId id, const RowKey& value) {
    NotInGroup& group = groups_->mutate(id);
    const auto slot = group.by_value.find(value);
    if (slot != group.by_value.end() && slot->second.right_rows == 0 && slot->second.left_rows.empty()) {
      group.by_value.erase(slot);
    }
    if (group.empty()) groups_->erase(id);
  }

  JoinSides sides_{JoinSide(spec.join, left_input), JoinSide(spec.join, right_input)};
  RowTable<NotInGroup>* groups_ = nullptr;
  bool right_ended_ = false;
  std::array<BatchKeys, 2> keys_{BatchKeys(all_but_last(spec.join.left.key)),
                                 BatchKeys(all_but_last(spec.join.right.key))};
  std::array<BatchKeys, 2> values_{BatchKeys({spec.join.left.key.back()}), BatchKeys({spec.join.right.key.back()})};
  PackedRows packed_;
  std::vector<const RowBag*> flipped_;
  JoinRows out_{sides_};
};

}  // namespace

OperatorFactory make_not_in_join(RegularJoinSpec spec) { return factory_of<NotInJoin>(std::move(spec)); }

}  // namespace weir
