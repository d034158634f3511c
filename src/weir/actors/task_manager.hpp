#pragma once

#include <memory>

#include <weir/actors/cluster_context.hpp>

namespace weir {

/// Leases its slots to jobs, and runs their subtasks in them. It takes back the slots of a JobMaster that falls silent
/// or is deposed, and a slot is free again only when its subtasks have ended.
[[nodiscard]] std::unique_ptr<Actor> make_task_manager(ClusterContext& cluster, TaskManagerId id, int slots);

}  // namespace weir
