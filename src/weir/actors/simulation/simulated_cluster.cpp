#include <weir/actors/simulation/simulated_cluster.hpp>

namespace weir {

void SimulatedCluster::start_process(const Configuration& configuration) {
  WEIR_ASSERT(!context_);
  context_.emplace(runtime, ClusterOptions(configuration));
  context_->start_job_manager();
  context_->start_job_manager();
}

void SimulatedCluster::kill_process() {
  disk.process_is_dead = true;
  runtime.shut_down();
  context_.reset();
  disk.process_is_dead = false;
}

void SimulatedCluster::kill_leader() {
  if (!leader()) return;
  runtime.kill(*leader());
  context_->start_job_manager();
}

bool SimulatedCluster::run_until(const std::function<bool()>& done, Nanos limit) {
  const Nanos deadline = runtime.time() + limit;
  while (!done()) {
    if (runtime.time() > deadline || !runtime.step()) return false;
  }
  return true;
}

std::optional<ClusterNode> SimulatedCluster::leader() const {
  const auto elected = context_->leader();
  if (!elected) return std::nullopt;
  return ClusterNode{.role = ClusterNode::Role::job_manager, .index = elected->leadership.candidate};
}

std::string SimulatedCluster::leftover() const {
  const auto listed = context_->task_managers();
  for (const ClusterNode node : runtime.live_nodes(ClusterNode::Role::task_manager)) {
    const auto entry = listed.find(node.index);
    if (entry == listed.end()) return fmt::format("TaskManager {} has not rejoined the cluster", node.index);
    if (entry->second.taken > 0) return fmt::format("TaskManager {} has a slot that is still taken", node.index);
  }
  if (!runtime.live_subtasks().empty()) return "a subtask is still running";
  for (const std::string& actor : runtime.live_actors()) {
    if (actor.starts_with("Job '")) return "its JobMaster is still running";
  }
  return {};
}

}  // namespace weir
