#pragma once

#include <memory>

#include <weir/actors/messages.hpp>

namespace weir {

/// Hosts one Task: runs it a slice at a time between letters, and tells its TaskManager what becomes of it.
/// The task has been destroyed, and its operators closed, by the time that a terminal state is reported.
[[nodiscard]] std::unique_ptr<Actor> make_subtask(ActorRuntime& runtime, ClusterNode node, Address task_manager,
                                                  DeployTask order);

}  // namespace weir
