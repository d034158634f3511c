#pragma once

#include <compare>
#include <cstdint>

#include <weir/core/ids.hpp>

namespace weir {

/// Counted from 0. A replacement gets a new number.
using TaskManagerId = int;

/// Rises with each new leader. Whoever has seen a token refuses everything that carries a lower one.
using FencingToken = std::uint32_t;

/// One lease of one slot to one job. Never used twice, so a late message cannot touch a later lease.
using AllocationId = std::uint64_t;

/// A subtask's place in its job: by vertex, then by subtask.
using TaskIndex = int;

/// One attempt at a subtask.
struct ExecutionId {
  TaskIndex task = 0;
  int attempt = 0;
  friend auto operator<=>(const ExecutionId&, const ExecutionId&) = default;
};

}  // namespace weir
