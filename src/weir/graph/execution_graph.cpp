#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include <weir/graph/execution_graph.hpp>

namespace weir {
namespace {

/// Which of `others` subtasks a pointwise edge joins to subtask `index` of `count`. As in Flink, the wider side is cut
/// into runs, whose bounds round down among producers and up among consumers.
TaskRange pointwise_peers(std::int64_t index, std::int64_t count, TaskRange others, bool others_produce) {
  const std::int64_t size = others.size();
  const auto at = [&](std::int64_t offset) { return others.first + static_cast<TaskIndex>(offset); };
  if (size < count) {
    const std::int64_t peer = others_produce ? index * size / count : ((index + 1) * size - 1) / count;
    return {at(peer), at(peer + 1)};
  }
  const std::int64_t rounding = others_produce ? 0 : count - 1;
  return {at((index * size + rounding) / count), at(((index + 1) * size + rounding) / count)};
}

class TaskSets {
 public:
  explicit TaskSets(std::size_t tasks) : parent_(tasks) { std::iota(parent_.begin(), parent_.end(), 0); }

  TaskIndex find(TaskIndex task) {
    while (parent_[task] != task) task = parent_[task] = parent_[parent_[task]];
    return task;
  }
  void join(TaskIndex a, TaskIndex b) {
    const TaskIndex root = find(a);
    parent_[find(b)] = root;
  }

 private:
  std::vector<TaskIndex> parent_;
};

}  // namespace

ExecutionGraph::ExecutionGraph(JobGraph job) : job_(std::move(job)), first_task_{0} {
  for (std::size_t vertex = 0; vertex < job_.vertices.size(); ++vertex) {
    for (int subtask = 0; subtask < job_.vertices[vertex].parallelism; ++subtask) {
      tasks_.push_back({.vertex = vertex, .subtask = subtask});
    }
    first_task_.push_back(static_cast<TaskIndex>(tasks_.size()));
  }
  for (const JobEdge& edge : job_.edges) result_types_.push_back(edge.data_set.result_type);
  while (true) {
    form_regions();
    link_regions();
    const auto edge = edge_behind_a_cycle();
    if (!edge) break;
    result_types_[*edge] = ResultType::pipelined;
  }
  share_slots();
}

std::string ExecutionGraph::name_of(TaskIndex task) const {
  return fmt::format("{} ({}/{})", vertex_of(task).name, tasks_[task].subtask + 1, vertex_of(task).parallelism);
}

TaskRange ExecutionGraph::producers(std::size_t edge, TaskIndex consumer) const {
  const TaskRange all = tasks_of(job_.edges[edge].data_set.producer);
  if (job_.edges[edge].pattern == DistributionPattern::all_to_all) return all;
  return pointwise_peers(tasks_[consumer].subtask, vertex_of(consumer).parallelism, all, true);
}

TaskRange ExecutionGraph::consumers(std::size_t edge, TaskIndex producer) const {
  const TaskRange all = tasks_of(job_.edges[edge].consumer);
  if (job_.edges[edge].pattern == DistributionPattern::all_to_all) return all;
  return pointwise_peers(tasks_[producer].subtask, vertex_of(producer).parallelism, all, false);
}

void ExecutionGraph::form_regions() {
  TaskSets sets(tasks_.size());
  for (std::size_t edge = 0; edge < job_.edges.size(); ++edge) {
    if (result_types_[edge] == ResultType::blocking) continue;
    for (TaskIndex consumer : tasks_of(job_.edges[edge].consumer)) {
      for (TaskIndex producer : producers(edge, consumer)) sets.join(producer, consumer);
    }
  }
  regions_.clear();
  std::map<TaskIndex, RegionIndex> numbers;
  for (TaskIndex task : tasks()) {
    const auto [entry, is_new] = numbers.emplace(sets.find(task), static_cast<RegionIndex>(regions_.size()));
    if (is_new) regions_.emplace_back();
    tasks_[task].region = entry->second;
    regions_[entry->second].tasks.push_back(task);
  }
}

void ExecutionGraph::link_regions() {
  readers_.assign(tasks_.size(), {});
  for (RegionIndex region = 0; region < std::ssize(regions_); ++region) {
    std::set<TaskIndex> read;
    for (TaskIndex consumer : regions_[region].tasks) {
      for (std::size_t edge : vertex_of(consumer).inputs) {
        if (result_types_[edge] != ResultType::blocking) continue;
        for (TaskIndex producer : producers(edge, consumer)) read.insert(producer);
      }
    }
    regions_[region].producers.assign(read.begin(), read.end());
    for (TaskIndex producer : read) readers_[producer].push_back(region);
  }
}

/// Runs the regions in thought. Returns the first BLOCKING edge whose producer never gets to start.
std::optional<std::size_t> ExecutionGraph::edge_behind_a_cycle() const {
  std::vector<std::size_t> awaited;
  std::vector<RegionIndex> ready;
  for (const FailoverRegion& region : regions_) {
    if (region.producers.empty()) ready.push_back(static_cast<RegionIndex>(awaited.size()));
    awaited.push_back(region.producers.size());
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    for (TaskIndex task : regions_[ready[next]].tasks) {
      for (RegionIndex reader : readers_[task]) {
        if (--awaited[reader] == 0) ready.push_back(reader);
      }
    }
  }
  for (std::size_t edge = 0; edge < job_.edges.size(); ++edge) {
    if (result_types_[edge] != ResultType::blocking) continue;
    for (TaskIndex producer : tasks_of(job_.edges[edge].data_set.producer)) {
      if (awaited[tasks_[producer].region] > 0) return edge;
    }
  }
  return std::nullopt;
}

/// Regions of a batch job take turns in a slot, so that each has all of its memory.
void ExecutionGraph::share_slots() {
  const bool batch = job_.mode == RuntimeMode::batch;
  std::map<std::tuple<RegionIndex, int, int>, SharedSlot> numbers;
  for (ExecutionVertex& task : tasks_) {
    const JobVertex& vertex = job_.vertices[task.vertex];
    const std::tuple key(batch ? task.region : 0, vertex.slot_set, task.subtask);
    task.slot = numbers.emplace(key, static_cast<SharedSlot>(numbers.size())).first->second;
    slot_weights_.resize(numbers.size());
    slot_weights_[task.slot] += vertex.managed_memory_weight;

    std::set<SharedSlot>& slots = regions_[task.region].slots;
    slots.insert(task.slot);
    demand_.minimum = std::max(demand_.minimum, static_cast<int>(batch ? slots.size() : numbers.size()));
    demand_.wanted = std::max({demand_.wanted, demand_.minimum, vertex.parallelism});
  }
}

}  // namespace weir
