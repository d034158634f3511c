#include <algorithm>
#include <utility>

#include <weir/core/errors.hpp>
#include <weir/graph/scheduler.hpp>

namespace weir {

Scheduler::Scheduler(const ExecutionGraph& graph, SlotPool& slots, int first_attempt, Observer observer)
    : graph_(graph),
      slots_(slots),
      observer_(std::move(observer)),
      executions_(graph.tasks().size(), {.attempt = first_attempt}) {
  counts_[static_cast<std::size_t>(TaskState::created)] = graph.tasks().size();
}

std::vector<RegionIndex> Scheduler::start_regions() {
  std::vector<RegionIndex> started;
  lacks_slots_ = false;
  if (count(TaskState::created) + count(TaskState::scheduled) == 0) return started;
  const bool enough_slots = slots_.size() >= graph_.slot_demand().minimum;
  const auto has_result = [&](TaskIndex task) { return executions_[task].has_result; };

  for (RegionIndex index = 0; index < std::ssize(graph_.regions()); ++index) {
    const FailoverRegion& region = graph_.regions()[index];
    if (has_started(index) || condemned_.contains(index) || !std::ranges::all_of(region.producers, has_result))
      continue;
    for (TaskIndex task : region.tasks) {
      if (executions_[task].state == TaskState::created) switch_to(task, TaskState::scheduled);
    }
    lacks_slots_ = !enough_slots;
    if (!enough_slots || !slots_.fits(region.slots)) continue;
    for (TaskIndex task : region.tasks) {
      executions_[task].slot = slots_.acquire(graph_.task(task).slot);
      switch_to(task, TaskState::deploying);
    }
    started.push_back(index);
  }
  return started;
}

bool Scheduler::update(ExecutionId id, TaskState state) {
  Execution& execution = executions_[id.task];
  if (id.attempt != execution.attempt) return false;
  if (execution.state == TaskState::canceling && is_terminal(state)) state = TaskState::canceled;
  if (!may_switch(execution.state, state)) return false;

  execution.has_result = state == TaskState::finished && !graph_.readers_of(id.task).empty();
  switch_to(id.task, state);
  const RegionIndex region = graph_.task(id.task).region;
  if (state == TaskState::finished && has_finished(region)) release_inputs(region);
  return true;
}

std::vector<TaskIndex> Scheduler::lose(std::span<const SlotLease> leases) {
  std::vector<TaskIndex> lost;
  if (leases.empty()) return lost;
  for (TaskIndex task : graph_.tasks()) {
    Execution& execution = executions_[task];
    if (!execution.slot || std::ranges::find(leases, *execution.slot) == leases.end()) continue;
    if (std::exchange(execution.has_result, false) || is_live(execution.state)) lost.push_back(task);
    update(id_of(task), TaskState::failed);
  }
  return lost;
}

void Scheduler::condemn(TaskIndex failed) {
  std::vector<RegionIndex> found;
  const auto add = [&](RegionIndex region) {
    if (has_started(region) && condemned_.insert(region).second) found.push_back(region);
  };
  add(graph_.task(failed).region);
  for (std::size_t next = 0; next < found.size(); ++next) {
    const FailoverRegion& region = graph_.regions()[found[next]];
    for (TaskIndex producer : region.producers) {
      if (!executions_[producer].has_result) add(graph_.task(producer).region);
    }
    // A second run may divide its rows differently, so nobody can keep what the first gave.
    for (TaskIndex task : region.tasks) std::ranges::for_each(graph_.readers_of(task), add);
  }
  for (RegionIndex region : found) cancel(region);
}

void Scheduler::condemn_all() {
  for (RegionIndex region = 0; region < std::ssize(graph_.regions()); ++region) {
    if (condemned_.insert(region).second) cancel(region);
  }
}

std::vector<TaskIndex> Scheduler::restart() {
  WEIR_ASSERT(!is_cancelling());
  std::vector<TaskIndex> restarted;
  for (RegionIndex region : std::exchange(condemned_, {})) {
    for (TaskIndex task : graph_.regions()[region].tasks) {
      Execution& execution = executions_[task];
      if (execution.slot) ++execution.attempt;
      execution.slot.reset();
      switch_to(task, TaskState::created);
      restarted.push_back(task);
    }
  }
  return restarted;
}

bool Scheduler::can_checkpoint() const {
  return !any_condemned() && count(TaskState::running) + count(TaskState::finished) == graph_.tasks().size();
}

std::vector<TaskIndex> Scheduler::checkpoint_roots() const {
  std::vector<TaskIndex> roots;
  for (TaskIndex task : graph_.tasks()) {
    if (executions_[task].state == TaskState::running && inputs_finished(task)) roots.push_back(task);
  }
  return roots;
}

bool Scheduler::has_started(RegionIndex region) const {
  return executions_[graph_.regions()[region].tasks.front()].slot.has_value();
}

bool Scheduler::has_finished(RegionIndex region) const {
  return !condemned_.contains(region) && std::ranges::all_of(graph_.regions()[region].tasks, [&](TaskIndex task) {
    return executions_[task].state == TaskState::finished;
  });
}

bool Scheduler::inputs_finished(TaskIndex task) const {
  for (std::size_t edge : graph_.vertex_of(task).inputs) {
    for (TaskIndex producer : graph_.producers(edge, task)) {
      if (executions_[producer].state != TaskState::finished) return false;
    }
  }
  return true;
}

void Scheduler::switch_to(TaskIndex task, TaskState state) {
  Execution& execution = executions_[task];
  const TaskState from = std::exchange(execution.state, state);
  --counts_[static_cast<std::size_t>(from)];
  ++counts_[static_cast<std::size_t>(state)];
  if (is_terminal(state) && execution.slot) slots_.release(*execution.slot);
  observer_(task, from);
}

void Scheduler::release_inputs(RegionIndex region) {
  for (TaskIndex producer : graph_.regions()[region].producers) {
    if (std::ranges::all_of(graph_.readers_of(producer), [&](RegionIndex reader) { return has_finished(reader); })) {
      executions_[producer].has_result = false;
    }
  }
}

void Scheduler::cancel(RegionIndex region) {
  for (TaskIndex task : graph_.regions()[region].tasks) {
    Execution& execution = executions_[task];
    execution.has_result = false;
    if (is_terminal(execution.state)) continue;
    switch_to(task, execution.slot ? TaskState::canceling : TaskState::canceled);
  }
}

}  // namespace weir
