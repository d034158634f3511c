#pragma once

#include <cstdint>
#include <functional>

#include <weir/core/configuration.hpp>

namespace weir {

/// Fails the subtask with the most keyed state when the process is about to run out of memory, before the kernel kills
/// every job. Each subtask with keyed state has one. Sizes of state are estimates, so they only choose whom to blame:
/// the limit is held against the memory that the process really has.
class MemoryGuard {
 public:
  /// `wake` gives the subtask a turn, in which it looks at the limit.
  MemoryGuard(const Configuration& configuration, std::function<void()> wake);
  MemoryGuard(const MemoryGuard&) = delete;
  MemoryGuard& operator=(const MemoryGuard&) = delete;
  ~MemoryGuard();

  /// Whether the process is over the limit, and has grown since the last call.
  [[nodiscard]] bool over_limit();
  void set_state_size(std::uint64_t bytes);
  /// Throws PermanentError if no subtask holds more state than this one. Otherwise it wakes the one that does, which
  /// may be waiting for input while this one grows.
  void refuse_if_largest() const;

 private:
  std::uint64_t limit_;
  std::function<void()> wake_;
  std::uint64_t resident_ = 0;
  std::uint64_t state_bytes_ = 0;
};

}  // namespace weir
