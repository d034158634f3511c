#include <cstdlib>
#include <map>
#include <set>

#include <doctest/doctest.h>

#include <weir/actors/simulation.hpp>

#include "tests/actors/test_jobs.hpp"

namespace weir::testing {
namespace {

/// Each is a function that fills in an empty job.
std::vector<std::pair<std::string, void (*)(NumberJob&)>> varied_jobs() {
  return {
      {"running counts", [](NumberJob& job) { job = counting_job(); }},
      {"windows", [](NumberJob& job) { job.sink("sink", {job.window_sum("sum", job.source("numbers"))}); }},
      {"a region for each subtask",
       [](NumberJob& job) { job.sink("sink", {job.buffer("buffer", {job.source("numbers")})}); }},
      {"splits that are found late",
       [](NumberJob& job) { job.sink("sink", {job.source("numbers", {.splits = 8, .gradual = true})}); }},
      {"two inputs, of which one ends early",
       [](NumberJob& job) {
         const NodeId few = job.source("few", {.count = 20, .splits = 1});
         job.sink("sink", {job.intersect("both", few, job.source("many"))});
       }},
      {"two pipelines",
       [](NumberJob& job) {
         job.sink("short sink", {job.source("few", {.count = 10, .splits = 2})}, "/simulation/short");
         job.sink("long sink", {job.running_count("count", job.source("many"))});
       }},
      {"three shuffles and a narrow sink",
       [](NumberJob& job) {
         const NodeId spread = job.buffer("buffer", via(job.source("numbers", {.count = 80}), ShipStrategy::rebalance));
         job.graph.nodes[job.sink("sink", via(job.running_count("count", spread), ShipStrategy::rescale))].parallelism =
             1;
       }},
      {"union state", [](NumberJob& job) { job.sink("sink", {job.united_buffer("buffer", job.source("numbers"))}); }},
      {"broadcast state",
       [](NumberJob& job) {
         const NodeId terms = job.source("terms", {.count = 30, .splits = 2});
         job.sink("sink", {job.add_broadcast("add", job.source("numbers"), terms, 30)});
       }},
      {"an overwrite",
       [](NumberJob& job) {
         job.set("execution.runtime-mode", "batch");
         job.sink("sink", {job.running_count("count", job.source("numbers"))}, "/simulation/out", true);
       }},
      {"batch stages",
       [](NumberJob& job) {
         job.set("execution.runtime-mode", "batch");
         const NodeId both = job.intersect("both", job.source("few", {.count = 60}), job.source("many"));
         job.sink("sink", {job.running_count("count", both)});
       }},
  };
}

std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

// WEIR_SEEDS sets how many to run and WEIR_FIRST_SEED where to begin. A single one prints its trace.
TEST_CASE("every job survives the faults of every seed") {
  const std::uint64_t first = number_from_environment("WEIR_FIRST_SEED", 0);
  const std::uint64_t count = number_from_environment("WEIR_SEEDS", 2000);
  const auto jobs = varied_jobs();
  std::map<std::size_t, Simulation> simulations;
  std::set<Fault::Kind> struck;
  int failures = 0;

  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const auto& entry = jobs[seed % jobs.size()];
    const auto make_job = [fill = entry.second] {
      NumberJob job;
      fill(job);
      return SimulatedJob{.graph = std::move(job.graph)};
    };
    Simulation& simulation =
        simulations.try_emplace(seed % jobs.size(), make_job, SimulationOptions{.trace = count == 1}).first->second;
    const SimulationReport report = simulation.run(seed);
    if (count == 1) MESSAGE("\n", report.trace);
    CHECK_MESSAGE(report.passed(), "seed ", seed, " (", entry.first, "): ", report.problem);
    if (!report.passed() && ++failures == 5) return;
    CHECK_FALSE(report.output.empty());
    struck.insert(report.faults.begin(), report.faults.end());
  }
  if (count >= 500) CHECK(struck.size() == Fault::kinds);
}

}  // namespace
}  // namespace weir::testing
