#include <weir/actors/task_deployer.hpp>
#include <weir/core/file_system.hpp>

namespace weir {
namespace {

/// In a batch job, this part of a slot's managed memory holds BLOCKING results, and operators share the rest.
constexpr std::uint64_t result_memory_divisor = 3;

}  // namespace

TaskDeployer::TaskDeployer(const ExecutionGraph& graph, const Scheduler& scheduler,
                           std::shared_ptr<const JobContext> job, FencingToken token, FileSystem& files)
    : graph_(graph), scheduler_(scheduler), job_(std::move(job)), token_(token), files_(files) {}

std::vector<TaskDeployment> TaskDeployer::deploy(RegionIndex region, RestoredState& state) {
  std::vector<TaskDeployment> deployments;
  Outlets pipelines;
  const auto outlets_for = [&](std::size_t edge) -> Outlets& {
    return graph_.result_type(edge) == ResultType::blocking ? results_ : pipelines;
  };

  // Producers come before their consumers.
  for (TaskIndex task : graph_.regions()[region].tasks) {
    const JobVertex& vertex = graph_.vertex_of(task);
    TaskSpec spec = describe(task, state);
    for (std::size_t edge : vertex.inputs) {
      for (TaskIndex producer : graph_.producers(edge, task)) {
        const Outlet& outlet = outlets_for(edge).at({producer, edge});
        spec.inputs.push_back({.channel = outlet[task - graph_.consumers(edge, producer).first],
                               .input = graph_.job().edges[edge].input});
      }
    }
    for (std::size_t edge : vertex.outputs) {
      const JobEdge& link = graph_.job().edges[edge];
      const Outlet& outlet = outlets_for(edge)[{task, edge}] = make_outlet(task, edge, spec.attempt_id);
      spec.outputs.push_back({.partitioning = link.partitioning,
                              .key_groups = state.key_groups(graph_.job().vertices[link.consumer].id),
                              .channels = outlet});
    }
    deployments.push_back({.name = graph_.name_of(task), .spec = std::move(spec), .own_thread = vertex.own_thread});
  }
  return deployments;
}

void TaskDeployer::release_results() {
  std::erase_if(results_, [&](const auto& result) {
    const Execution& producer = scheduler_.execution(result.first.first);
    return !is_live(producer.state) && !producer.has_result;
  });
}

TaskSpec TaskDeployer::describe(TaskIndex task, RestoredState& state) const {
  const JobVertex& vertex = graph_.vertex_of(task);
  const int attempt = scheduler_.execution(task).attempt;
  TaskSpec spec{
      .job = job_,
      .chain = vertex.chain,
      .subtask = graph_.task(task).subtask,
      .parallelism = vertex.parallelism,
      .key_groups = state.key_groups(vertex.id),
      .attempt = attempt,
      .attempt_id = fmt::format("{}-{}-{}-{}", job_->id.hex().substr(16), token_, task, attempt),
      .managed_memory_per_weight = operator_memory(task) / std::max(1, graph_.slot_weight(graph_.task(task).slot)),
      .metrics = std::make_shared<TaskMetrics>()};
  for (const OperatorSpec& member : *vertex.chain) {
    if (auto restored = state.state_of(member.id, spec.subtask)) spec.restored.push_back(std::move(*restored));
  }
  return spec;
}

TaskDeployer::Outlet TaskDeployer::make_outlet(TaskIndex producer, std::size_t edge, const std::string& attempt_id) {
  Outlet outlet(graph_.consumers(edge, producer).size());
  if (graph_.result_type(edge) != ResultType::blocking) {
    for (auto& channel : outlet) channel = make_pipelined_channel(graph_.result_type(edge));
    return outlet;
  }
  const SlotLease slot = *scheduler_.execution(producer).slot;
  std::shared_ptr<ResultMemory>& memory = result_memory_[slot.allocation];
  if (!memory) memory = std::make_shared<ResultMemory>(slot_memory_.at(slot.task_manager) / result_memory_divisor);
  const std::string name = fmt::format("weir-result-{}-{}", attempt_id, edge);
  return make_blocking_result(outlet.size(), memory, files_,
                              join_path(local_path(job_->configuration.text("io.tmp.dirs")), name));
}

std::uint64_t TaskDeployer::operator_memory(TaskIndex task) const {
  const std::uint64_t whole = slot_memory_.at(scheduler_.execution(task).slot->task_manager);
  return job_->mode == RuntimeMode::batch ? whole - whole / result_memory_divisor : whole;
}

}  // namespace weir
