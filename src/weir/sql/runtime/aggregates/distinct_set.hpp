#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <weir/checkpoint/operator_state.hpp>
#include <weir/sql/runtime/aggregates/functions/accumulator.hpp>

namespace weir {

/// Names a group in the keys of its distinct values: its key group in the top 16 bits, then a serial number.
using GroupSerial = std::uint64_t;
inline constexpr int group_serial_bits = 48;

using GroupsBySerial = boost::unordered_flat_map<GroupSerial, GroupState>;

/// The values that each group has seen in the arguments of DISTINCT calls.
///
/// Each value of each group is an entry of its own in one table, so a checkpoint stores only a hot key's new values.
/// A group's entries are also linked in a list, which is not stored, for merging and forgetting them.
///
/// An entry holds marks. If rows are never retracted, they are a bit for each call that has seen the value, so calls
/// that differ only in their FILTER share one lookup. Otherwise they count the value's rows, for calls of one FILTER.
class DistinctSet {
 public:
  struct Layout {
    std::vector<DataType> types;
    bool has_nulls = false;
    bool counts = false;
    std::size_t serial_offset = 0;  ///< Where a group has its GroupSerial.
    std::size_t list_offset = 0;    ///< Where it has four bytes for this set, zero at first.
  };

  /// What a merge did, as steps over the values, with the changes of marks that `admit` gives.
  struct Merged {
    std::vector<AggregateStep> steps;
    std::vector<std::int64_t> changes;
    std::vector<Column> values;
  };

  [[nodiscard]] static std::unique_ptr<DistinctSet> make(Layout layout);
  virtual ~DistinctSet() = default;

  /// Moves into checkpointed state, and links restored values to their groups. Call it before any other use.
  virtual void declare(OperatorState& state, const std::string& name, int key_groups, const GroupsBySerial& groups) = 0;

  /// Adds `marks[i]`, unless it is zero, to step i's value, and replaces it with the change that the calls see:
  /// the bits that are new, or else 1 for a value's first row, -1 for its last, and 0.
  virtual void admit(AggregateSteps steps, ArgumentColumns arguments, std::span<std::int64_t> marks) = 0;

  virtual void write_values(GroupState group, ByteWriter& out) = 0;
  /// These two queue values for `finish_merging`.
  virtual void merge_written(GroupState into, ByteReader& in) = 0;
  /// `source` holds the values of `merge.from`: this set, or one of the same layout.
  virtual void merge(GroupMerge merge, const DistinctSet& source) = 0;
  /// Valid until the next merge.
  [[nodiscard]] virtual const Merged& finish_merging() = 0;

  virtual void forget(GroupState group) = 0;
  /// Forgets every group's values in one step. Only for a set that is not declared, and whose groups are all gone.
  virtual void clear() = 0;
  [[nodiscard]] virtual const EntryTable& entries() const = 0;
};

}  // namespace weir
