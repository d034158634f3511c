#pragma once

#include <memory>

#include <weir/actors/cluster_context.hpp>

namespace weir {

/// Grants the TaskManagers' slots to jobs, and starts TaskManagers when there are too few. One for each leadership.
[[nodiscard]] std::unique_ptr<Actor> make_resource_manager(ClusterContext& cluster, Leadership leadership);

}  // namespace weir
