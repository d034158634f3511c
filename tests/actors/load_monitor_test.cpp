#include <doctest/doctest.h>

#include <weir/actors/load_monitor.hpp>
#include <weir/graph/job_graph.hpp>

namespace weir {
namespace {

/// 0 -> 1 -> 2, and 3 apart from them. Each has the operators "first" and "second".
struct LoadRig {
  LoadRig() {
    graph.vertices.resize(4);
    graph.edges = {{.data_set = {0}, .consumer = 1}, {.data_set = {1}, .consumer = 2}};
    for (int vertex = 0; vertex < 4; ++vertex) {
      metrics.push_back(std::make_shared<TaskMetrics>());
      metrics.back()->update([](TaskSample& totals) { totals.operators = {{.name = "first"}, {.name = "second"}}; });
      status.tasks.push_back({.vertex = vertex, .metrics = metrics.back()});
    }
  }

  /// Over 100 ms. A quarter of the busy time is the first operator's.
  void spend(int vertex, int busy, int backpressured) {
    metrics[vertex]->update([&](TaskSample& totals) {
      totals.busy += Duration(busy);
      totals.backpressured += Duration(backpressured);
      totals.idle += Duration(100 - busy - backpressured);
      totals.records_in += 50;
      totals.operators[0].busy += Nanos(Duration(busy)) / 4;
      totals.operators[1].busy += Nanos(Duration(busy)) * 3 / 4;
    });
  }

  JobGraph graph;
  JobStatus status;
  std::vector<std::shared_ptr<TaskMetrics>> metrics;
};

TEST_CASE("the bottleneck is the busiest operator below the backpressure, in the latest interval alone") {
  LoadRig rig;
  LoadMonitor monitor(rig.graph);
  rig.spend(0, 10, 90);
  rig.spend(1, 20, 80);
  rig.spend(2, 95, 0);
  rig.spend(3, 100, 0);
  const JobLoad slow = monitor.measure(rig.status);
  CHECK(slow.bottleneck.value().vertex == 2);
  CHECK(slow.verdict() ==
        "The bottleneck is 'second' in subtask 0, which is busy 95% of the time, 75% of that in this operator.");
  CHECK(slow.subtasks[0].backpressured == doctest::Approx(0.9));
  CHECK(slow.subtasks[0].records_in_per_second == doctest::Approx(500));

  for (int vertex = 0; vertex < 4; ++vertex) rig.spend(vertex, 30, 0);
  CHECK_FALSE(monitor.measure(rig.status).bottleneck.has_value());
  rig.spend(3, 100, 0);
  CHECK(monitor.measure(rig.status).bottleneck.value().vertex == 3);
}

}  // namespace
}  // namespace weir
