#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <weir/actors/messages.hpp>
#include <weir/checkpoint/restored_state.hpp>
#include <weir/graph/scheduler.hpp>
#include <weir/operators/blocking_result.hpp>

namespace weir {

/// Turns the Scheduler's decisions into all that a task needs: its channels, its state and its share of memory.
/// It keeps each BLOCKING result for as long as the Scheduler counts on it.
class TaskDeployer {
 public:
  /// Results spill to `files`, which outlives them.
  TaskDeployer(const ExecutionGraph& graph, const Scheduler& scheduler, std::shared_ptr<const JobContext> job,
               FencingToken token, FileSystem& files);

  /// Says how much managed memory each slot of a TaskManager has.
  void set_slot_memory(TaskManagerId task_manager, std::uint64_t bytes) { slot_memory_[task_manager] = bytes; }

  /// For a region that has just been started: one for each of its tasks, in their order. Splits are left out.
  [[nodiscard]] std::vector<TaskDeployment> deploy(RegionIndex region, RestoredState& state);

  /// Frees the results that nobody will read.
  void release_results();

 private:
  /// By consumer.
  using Outlet = std::vector<std::shared_ptr<Channel>>;
  /// By producer, then edge.
  using Outlets = std::map<std::pair<TaskIndex, std::size_t>, Outlet>;

  [[nodiscard]] TaskSpec describe(TaskIndex task, RestoredState& state) const;
  [[nodiscard]] Outlet make_outlet(TaskIndex producer, std::size_t edge, const std::string& attempt_id);
  [[nodiscard]] std::uint64_t operator_memory(TaskIndex task) const;

  const ExecutionGraph& graph_;
  const Scheduler& scheduler_;
  std::shared_ptr<const JobContext> job_;
  FencingToken token_;
  FileSystem& files_;
  std::map<TaskManagerId, std::uint64_t> slot_memory_;
  std::map<AllocationId, std::shared_ptr<ResultMemory>> result_memory_;
  Outlets results_;
};

}  // namespace weir
