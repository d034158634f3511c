#pragma once

#include <memory>

#include <weir/actors/cluster_context.hpp>

namespace weir {

/// Runs one job for one leadership, from its latest checkpoint: gets its slots, carries out its Scheduler's
/// decisions, restarts it when it fails, and records how it ends.
[[nodiscard]] std::unique_ptr<Actor> make_job_master(ClusterContext& cluster, const ClusterContext::Leader& leader,
                                                     std::shared_ptr<JobRecord> job);

}  // namespace weir
