#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <weir/sql/runtime/aggregates/functions/accumulator.hpp>

namespace weir {

class GroupPool;

/// How every group's memory starts.
struct GroupHeader {
  GroupPool* pool = nullptr;
  std::uint64_t mark = 0;  ///< For the operator, between barriers: it is not stored.
  std::int64_t rows = 0;   ///< Added less retracted. It is the first of the bytes that are stored.
};

[[nodiscard]] inline GroupHeader& header_of(GroupState group) { return *reinterpret_cast<GroupHeader*>(group); }

struct GroupDeleter {
  void operator()(GroupState group) const;
};

/// Owns a group's memory, but not its distinct values: see `Accumulators::forget`. Its pool must outlive it.
using Group = std::unique_ptr<std::byte, GroupDeleter>;

/// Hands out the equal blocks of memory that groups live in, and reuses them.
class GroupPool {
 public:
  /// `with_objects` are the accumulators whose states must be constructed and destroyed.
  GroupPool(std::size_t group_size, std::vector<const Accumulator*> with_objects);
  GroupPool(const GroupPool&) = delete;
  GroupPool& operator=(const GroupPool&) = delete;
  ~GroupPool() = default;

  [[nodiscard]] Group create();
  [[nodiscard]] std::size_t group_size() const { return group_size_; }
  [[nodiscard]] const std::vector<const Accumulator*>& with_objects() const { return with_objects_; }

 private:
  friend GroupDeleter;

  std::size_t group_size_;
  std::vector<const Accumulator*> with_objects_;
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::vector<GroupState> free_;
};

}  // namespace weir
