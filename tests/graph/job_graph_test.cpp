#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <weir/graph/plan.hpp>

#include "tests/operators/numbers.hpp"

namespace weir {
namespace {

/// numbers -> (a<b, Sink: print), and a<b feeds a sink at another parallelism.
StreamGraph branching_graph(bool bounded = true) {
  StreamGraph graph{.name = "branches"};
  graph.configuration.set("parallelism.default", "1");
  const NodeId source = graph.add({.name = "numbers",
                                   .logic = {.source = std::make_shared<testing::NumberSource>(bounded)},
                                   .min_resources = {1, 10}});
  const NodeId filter = graph.add(
      {.name = "a<b", .logic = {.managed_memory_weight = 2}, .inputs = {{source}}, .min_resources = {0.5, 5}});
  graph.add({.name = "print", .logic = {.managed_memory_weight = 3}, .inputs = {{source}}});
  graph.add({.name = "files", .inputs = {{filter}}, .parallelism = 2});
  return graph;
}

TEST_CASE("resources and memory weights are summed along a chain") {
  const JobGraph job = build_job_graph(branching_graph());
  CHECK(job.vertices.at(0).name == "numbers -> (a<b, print)");
  CHECK(job.vertices.at(0).min_resources == Resources{1.5, 15});
  CHECK(job.vertices.at(0).managed_memory_weight == 5);
}

TEST_CASE("the JSON plan has Flink's fields, with names escaped") {
  const JobGraph job = build_job_graph(branching_graph());
  const auto nodes = nlohmann::json::parse(format_plan(job, PlanFormat::json))["plan"]["nodes"];
  CHECK(nodes[0]["description"] == "numbers<br/>:- a&lt;b<br/>+- print<br/>");
  CHECK_FALSE(nodes[0].contains("inputs"));
  const nlohmann::json input{
      {"num", 0}, {"id", job.vertices[0].id.hex()}, {"ship_strategy", "REBALANCE"}, {"exchange", "pipelined_bounded"}};
  CHECK(nodes[1]["inputs"][0] == input);
}

TEST_CASE("a job that could never commit, or never end a batch, is refused") {
  StreamGraph graph = branching_graph(false);
  graph.nodes.back().logic.make_committer = [](const JobContext& /*job*/, OperatorId /*sink*/) { return nullptr; };
  CHECK_THROWS_WITH(std::ignore = build_job_graph(graph), doctest::Contains("Set execution.checkpointing.interval"));
  graph.configuration.set("execution.checkpointing.interval", "1 s");
  CHECK_FALSE(build_job_graph(graph).bounded);
  graph.configuration.set("execution.runtime-mode", "batch");
  CHECK_THROWS_WITH(std::ignore = build_job_graph(graph), doctest::Contains("'numbers' is unbounded"));
}

TEST_CASE("an edge that is chosen to be PIPELINED is not chained") {
  StreamGraph graph = branching_graph();
  graph.nodes[1].inputs[0].result_type = ResultType::pipelined;
  CHECK(build_job_graph(graph).edges.at(0).data_set.result_type == ResultType::pipelined);
}

}  // namespace
}  // namespace weir
