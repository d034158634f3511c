#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <weir/graph/execution_graph.hpp>
#include <weir/graph/slot_pool.hpp>
#include <weir/graph/states.hpp>

namespace weir {

/// The latest attempt at one subtask.
struct Execution {
  int attempt = 0;
  TaskState state = TaskState::created;
  std::optional<SlotLease> slot;  ///< Where it runs or ran.
  /// It has finished, and its BLOCKING results are kept for readers that have not.
  bool has_result = false;
};

/// Decides which of a job's regions start when, and which must restart after a failure.
///
/// A region starts once the results that it reads are there and its slots are free. A condemned region is cancelled,
/// and stays out until `restart`. Invariant: no region runs on the results of an attempt that has been condemned.
class Scheduler {
 public:
  /// Hears of each change of a task's state, after it. The owner cancels a task that switches to CANCELING.
  using Observer = std::function<void(TaskIndex task, TaskState from)>;

  Scheduler(const ExecutionGraph& graph, SlotPool& slots, int first_attempt, Observer observer);

  [[nodiscard]] const Execution& execution(TaskIndex task) const { return executions_[task]; }
  [[nodiscard]] ExecutionId id_of(TaskIndex task) const { return {task, executions_[task].attempt}; }

  /// Gives slots to the regions that can start, switches their tasks to DEPLOYING, and returns them.
  std::vector<RegionIndex> start_regions();
  /// Whether the last start_regions could do nothing for want of slots.
  [[nodiscard]] bool lacks_slots() const { return lacks_slots_; }

  /// Takes a TaskManager's report. False if it is stale, and changes nothing.
  bool update(ExecutionId id, TaskState state);
  /// Fails the tasks that ran in these slots. Returns them, and the finished ones whose results were kept there.
  std::vector<TaskIndex> lose(std::span<const SlotLease> leases);

  /// Condemns the task's region, the producers of results that it needs and that are gone, and whatever has read from
  /// a condemned region.
  void condemn(TaskIndex failed);
  void condemn_all();
  [[nodiscard]] bool any_condemned() const { return !condemned_.empty(); }
  [[nodiscard]] bool all_condemned() const { return condemned_.size() == graph_.regions().size(); }
  /// Whether some task has been told to stop and has not.
  [[nodiscard]] bool is_cancelling() const { return count(TaskState::canceling) > 0; }
  /// Gives each task of the condemned regions a new attempt, and returns them. Requires !is_cancelling().
  std::vector<TaskIndex> restart();

  [[nodiscard]] bool all_finished() const {
    return !any_condemned() && count(TaskState::finished) == graph_.tasks().size();
  }
  [[nodiscard]] bool can_checkpoint() const;
  /// Where a checkpoint starts: the running tasks whose producers have all finished.
  [[nodiscard]] std::vector<TaskIndex> checkpoint_roots() const;

 private:
  [[nodiscard]] int count(TaskState state) const { return counts_[static_cast<std::size_t>(state)]; }
  [[nodiscard]] bool has_started(RegionIndex region) const;
  [[nodiscard]] bool has_finished(RegionIndex region) const;
  [[nodiscard]] bool inputs_finished(TaskIndex task) const;
  void switch_to(TaskIndex task, TaskState state);
  void release_inputs(RegionIndex region);
  void cancel(RegionIndex region);

  const ExecutionGraph& graph_;
  SlotPool& slots_;
  Observer observer_;
  std::vector<Execution> executions_;
  std::array<int, static_cast<std::size_t>(TaskState::failed) + 1> counts_{};
  std::set<RegionIndex> condemned_;
  bool lacks_slots_ = false;
};

}  // namespace weir
