#pragma once

#include <memory>

#include <weir/actors/cluster_context.hpp>

namespace weir {

/// Stands for election. While it leads, it runs a ResourceManager, and a JobMaster for each submitted job.
[[nodiscard]] std::unique_ptr<Actor> make_job_manager(ClusterContext& cluster, int index);

}  // namespace weir
