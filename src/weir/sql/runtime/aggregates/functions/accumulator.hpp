#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <weir/core/bytes.hpp>
#include <weir/table/column.hpp>

namespace weir {

/// The memory of one group: the states of all its aggregate calls, side by side.
using GroupState = std::byte*;

/// One instruction of the program that an operator writes for a batch: apply a row to a group, then perhaps give the
/// group's result. Changelogs, sliding frames and final results are all such programs, so each function is one loop.
struct AggregateStep {
  GroupState group = nullptr;
  std::uint32_t row = 0;
  std::int8_t weight = 0;  ///< 1 adds the row, -1 retracts it, 0 ignores it.
  bool emits = false;
};
using AggregateSteps = std::span<const AggregateStep>;

enum class Retraction : std::uint8_t {
  never,      ///< Every weight is 1, so a cheaper state may do.
  of_any,     ///< Of equal rows, the earliest goes.
  of_latest,  ///< Only the row that was added last is ever retracted.
};

[[nodiscard]] constexpr Retraction retraction_if(bool retracts) {
  return retracts ? Retraction::of_any : Retraction::never;
}

struct GroupMerge {
  GroupState into = nullptr;
  GroupState from = nullptr;
};

using ArgumentColumns = std::span<const Column* const>;

/// Runs one aggregate call over many groups. It holds no group's state: that lies at `offset` within each group.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  [[nodiscard]] virtual std::size_t state_size() const = 0;
  [[nodiscard]] virtual std::size_t state_alignment() const = 0;
  /// A plain state starts as zeros, owns nothing and is stored as its bytes. The next five are for the others.
  [[nodiscard]] virtual bool is_plain() const = 0;
  virtual void construct(GroupState group) const = 0;
  virtual void destroy(GroupState group) const = 0;
  [[nodiscard]] virtual std::size_t heap_bytes_of(GroupState group) const = 0;
  virtual void write(GroupState group, ByteWriter& out) const = 0;
  /// Into a state that is newly constructed.
  virtual void read(GroupState group, ByteReader& in) const = 0;

  /// Requires that every step has a weight. Emits nothing.
  virtual void apply(AggregateSteps steps, ArgumentColumns arguments) = 0;
  /// Adds a row to `out` for each step that emits. `arguments` may be empty if no step has a weight.
  virtual void play(AggregateSteps steps, ArgumentColumns arguments, Column& out) = 0;
  /// The rows of `from` count as later than those of `into`. `from` is left as it is.
  virtual void merge(std::span<const GroupMerge> merges) = 0;

  std::size_t offset = 0;
};

}  // namespace weir
