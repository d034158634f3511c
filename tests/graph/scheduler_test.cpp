#include <doctest/doctest.h>

#include <weir/graph/scheduler.hpp>

namespace weir {
namespace {

struct Link {
  std::size_t from = 0;
  std::size_t to = 0;
  DistributionPattern pattern = DistributionPattern::all_to_all;
  ResultType type = ResultType::blocking;
};

ExecutionGraph graph_of(RuntimeMode mode, const std::vector<int>& parallelisms, const std::vector<Link>& links) {
  JobGraph job{.mode = mode};
  for (int parallelism : parallelisms) job.vertices.push_back({.parallelism = parallelism});
  for (const Link& link : links) {
    job.vertices[link.from].outputs.push_back(job.edges.size());
    job.vertices[link.to].inputs.push_back(job.edges.size());
    job.edges.push_back({.data_set = {link.from, link.type}, .consumer = link.to, .pattern = link.pattern});
  }
  return ExecutionGraph(std::move(job));
}

/// Three stages of two tasks, each task a region of its own with the same number.
struct Stages {
  explicit Stages(int slot_count = 2) : slots(slot_count, 5) {
    for (int slot = 0; slot < slot_count; ++slot) slots.offer(slot, 1, std::vector<AllocationId>{AllocationId(slot)});
  }

  void report(std::initializer_list<TaskIndex> tasks, TaskState state) {
    for (TaskIndex task : tasks) REQUIRE(scheduler.update(scheduler.id_of(task), state));
  }
  void run(std::initializer_list<TaskIndex> tasks) {
    REQUIRE(scheduler.start_regions() == std::vector(tasks));
    report(tasks, TaskState::finished);
  }

  ExecutionGraph graph = graph_of(RuntimeMode::batch, {2, 2, 2}, {{0, 1}, {1, 2}});
  SlotPool slots;
  Scheduler scheduler{graph, slots, 0, [](TaskIndex, TaskState) {}};
};

TEST_CASE("the two ends of a pointwise edge agree, and leave no subtask out") {
  for (int producers = 1; producers <= 12; ++producers) {
    for (int consumers = 1; consumers <= 12; ++consumers) {
      const auto graph =
          graph_of(RuntimeMode::streaming, {producers, consumers}, {{0, 1, DistributionPattern::pointwise}});
      std::set<std::pair<TaskIndex, TaskIndex>> forwards;
      std::set<std::pair<TaskIndex, TaskIndex>> backwards;
      for (TaskIndex from : graph.tasks_of(0)) {
        REQUIRE(graph.consumers(0, from).size() > 0);
        for (TaskIndex to : graph.consumers(0, from)) forwards.emplace(from, to);
      }
      for (TaskIndex to : graph.tasks_of(1)) {
        REQUIRE(graph.producers(0, to).size() > 0);
        for (TaskIndex from : graph.producers(0, to)) backwards.emplace(from, to);
      }
      REQUIRE((forwards == backwards));
      REQUIRE(std::ssize(forwards) == std::max(producers, consumers));
    }
  }
}

TEST_CASE("pipelined edges make regions, and a streaming job needs a slot for its widest vertex") {
  constexpr ResultType pipelined = ResultType::pipelined_bounded;
  const auto narrow = graph_of(RuntimeMode::streaming, {2, 4}, {{0, 1, DistributionPattern::pointwise, pipelined}});
  CHECK(narrow.regions().size() == 2);
  CHECK(narrow.slot_demand() == SlotDemand{4, 4});
  CHECK(
      graph_of(RuntimeMode::streaming, {2, 4}, {{0, 1, DistributionPattern::all_to_all, pipelined}}).regions().size() ==
      1);
}

TEST_CASE("a BLOCKING edge inside a region is made PIPELINED") {
  constexpr auto all = DistributionPattern::all_to_all;
  const auto graph = graph_of(RuntimeMode::batch, {2, 2, 2, 2},
                              {{0, 1, all, ResultType::pipelined}, {1, 2}, {0, 2, all, ResultType::pipelined}, {2, 3}});
  CHECK(graph.result_type(1) == ResultType::pipelined);
  CHECK(graph.result_type(3) == ResultType::blocking);
}

TEST_CASE("regions take turns in one slot, each after its producers") {
  Stages stages(1);
  for (TaskIndex task = 0; task < 6; ++task) stages.run({task});
  CHECK(stages.scheduler.all_finished());
}

TEST_CASE_FIXTURE(Stages, "a failed reader restarts alone while its inputs are kept") {
  run({0, 1});
  REQUIRE(scheduler.start_regions() == std::vector{2, 3});
  report({2}, TaskState::finished);
  report({3}, TaskState::failed);
  scheduler.condemn(3);
  CHECK(scheduler.restart() == std::vector{3});
  CHECK_FALSE(scheduler.update({3, 0}, TaskState::finished));
  run({3});
  CHECK_FALSE(scheduler.execution(0).has_result);
}

TEST_CASE_FIXTURE(Stages, "a lost result is made again, with the inputs that it needs and the readers that it had") {
  run({0, 1});
  run({2, 3});
  REQUIRE(scheduler.start_regions() == std::vector{4, 5});
  const std::vector<TaskIndex> lost = scheduler.lose(slots.offer(1, 2, {}).lost);
  CHECK(lost == std::vector{3, 5});
  for (TaskIndex task : lost) scheduler.condemn(task);
  CHECK(scheduler.is_cancelling());
  report({4}, TaskState::finished);
  CHECK(scheduler.execution(4).state == TaskState::canceled);
  CHECK(scheduler.all_condemned());
}

TEST_CASE("a checkpoint starts at the running tasks whose producers have finished") {
  const auto graph =
      graph_of(RuntimeMode::streaming, {2, 2}, {{0, 1, DistributionPattern::pointwise, ResultType::pipelined}});
  SlotPool slots(2, 5);
  Scheduler scheduler(graph, slots, 0, [](TaskIndex, TaskState) {});
  slots.offer(0, 1, std::vector<AllocationId>{1});
  CHECK(scheduler.start_regions().empty());
  CHECK(scheduler.lacks_slots());
  slots.offer(0, 2, std::vector<AllocationId>{1, 2});
  scheduler.start_regions();
  CHECK_FALSE(scheduler.can_checkpoint());
  for (TaskIndex task : graph.tasks())
    scheduler.update({task, 0}, task == 0 ? TaskState::finished : TaskState::running);
  CHECK(scheduler.can_checkpoint());
  CHECK(scheduler.checkpoint_roots() == std::vector{1, 2});
}

}  // namespace
}  // namespace weir
