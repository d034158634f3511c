#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <weir/graph/cluster_ids.hpp>
#include <weir/graph/job_graph.hpp>
#include <weir/graph/slot_manager.hpp>
#include <weir/graph/slot_pool.hpp>

namespace weir {

using RegionIndex = int;

/// The tasks from `first` up to `last`, which belong to one vertex.
struct TaskRange {
  TaskIndex first = 0;
  TaskIndex last = 0;

  struct Iterator {
    TaskIndex task;
    TaskIndex operator*() const { return task; }
    void operator++() { ++task; }
    friend bool operator==(Iterator, Iterator) = default;
  };
  [[nodiscard]] Iterator begin() const { return {first}; }
  [[nodiscard]] Iterator end() const { return {last}; }
  [[nodiscard]] int size() const { return last - first; }
};

struct ExecutionVertex {
  std::size_t vertex = 0;
  int subtask = 0;
  RegionIndex region = 0;
  SharedSlot slot = 0;
};

/// Tasks joined by pipelined edges. They start together, and restart together.
struct FailoverRegion {
  std::vector<TaskIndex> tasks;
  std::set<SharedSlot> slots;
  /// The tasks whose BLOCKING results it reads.
  std::vector<TaskIndex> producers;
};

/// A JobGraph with each vertex expanded into its subtasks. It does not change: the attempts are the Scheduler's.
/// Invariant: no region depends on its own BLOCKING results, directly or through others.
class ExecutionGraph {
 public:
  explicit ExecutionGraph(JobGraph job);

  [[nodiscard]] const JobGraph& job() const { return job_; }
  [[nodiscard]] TaskRange tasks() const { return {0, static_cast<TaskIndex>(tasks_.size())}; }
  [[nodiscard]] TaskRange tasks_of(std::size_t vertex) const { return {first_task_[vertex], first_task_[vertex + 1]}; }
  [[nodiscard]] const ExecutionVertex& task(TaskIndex task) const { return tasks_[task]; }
  [[nodiscard]] const JobVertex& vertex_of(TaskIndex task) const { return job_.vertices[tasks_[task].vertex]; }
  /// As in Flink's log: "Map -> Filter (1/4)".
  [[nodiscard]] std::string name_of(TaskIndex task) const;

  /// The other ends of one of a task's edges.
  [[nodiscard]] TaskRange producers(std::size_t edge, TaskIndex consumer) const;
  [[nodiscard]] TaskRange consumers(std::size_t edge, TaskIndex producer) const;
  /// The edge's own type, or PIPELINED where BLOCKING would make a region wait for itself.
  [[nodiscard]] ResultType result_type(std::size_t edge) const { return result_types_[edge]; }

  [[nodiscard]] const std::vector<FailoverRegion>& regions() const { return regions_; }
  /// The regions that read this task's BLOCKING results.
  [[nodiscard]] const std::vector<RegionIndex>& readers_of(TaskIndex task) const { return readers_[task]; }

  /// A streaming job needs all of its slots at once; a batch job, those of its largest region.
  [[nodiscard]] SlotDemand slot_demand() const { return demand_; }
  /// The sum of the managed memory weights of the tasks in one slot.
  [[nodiscard]] int slot_weight(SharedSlot slot) const { return slot_weights_[slot]; }

 private:
  void form_regions();
  void link_regions();
  [[nodiscard]] std::optional<std::size_t> edge_behind_a_cycle() const;
  void share_slots();

  JobGraph job_;
  std::vector<TaskIndex> first_task_;
  std::vector<ExecutionVertex> tasks_;
  std::vector<ResultType> result_types_;
  std::vector<FailoverRegion> regions_;
  std::vector<std::vector<RegionIndex>> readers_;
  std::vector<int> slot_weights_;
  SlotDemand demand_;
};

}  // namespace weir
