#pragma once

#include <span>
#include <vector>

#include <weir/checkpoint/snapshot.hpp>

namespace weir {

/// What each subtask of an operator restores, given what each of its subtasks stored, at the same parallelism or
/// another. Splits and committables are left out: they go to the source's coordinator and the sink's committer.
[[nodiscard]] std::vector<SubtaskState> redistribute(std::span<const SubtaskState> stored, int parallelism,
                                                     int key_groups);

}  // namespace weir
