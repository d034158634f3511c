#pragma once

#include <memory>
#include <string>

#include <doctest/doctest.h>

#include <weir/actors/simulation/simulated_cluster.hpp>

#include "tests/actors/test_jobs.hpp"

namespace weir::testing {

/// A cluster in virtual time, for tests of what a user sees, however long they would have to wait.
struct VirtualCluster {
  using Job = std::shared_ptr<JobRecord>;

  VirtualCluster() {
    machine.runtime.listener = [this](std::string_view, std::string_view event) { log.append(event).append("\n"); };
    machine.start_process({});
  }

  void restart_process(const Configuration& configuration = {}) {
    machine.kill_process();
    machine.start_process(configuration);
  }

  Job submit(NumberJob job, int parallelism = 2) {
    job.set("parallelism.default", std::to_string(parallelism)).set("weir.batch.max-rows", "4");
    job.set("execution.checkpointing.data-inline-threshold", "0");
    return machine.context().submit(build_job_graph(job.graph));
  }

  void run_until(const std::function<bool()>& done) { REQUIRE(machine.run_until(done, std::chrono::hours(1))); }
  void run_for(Nanos time) {
    bool over = false;
    machine.runtime.schedule(time, [&] { over = true; });
    REQUIRE(machine.run_until([&] { return over; }, time));
  }
  void run_until_logged(std::string_view event) {
    run_until([&, from = log.size()] { return log.find(event, from) != std::string::npos; });
  }

  JobResult wait(const Job& job) {
    run_until([&] { return is_terminal(job->state()); });
    return *job->result(Duration{0});
  }
  JobResult run(NumberJob job, int parallelism = 2) { return wait(submit(std::move(job), parallelism)); }

  CheckpointStatus ask(const Job& job, SnapshotRequest::Kind kind,
                       const std::string& folder = "/simulation/savepoints") {
    const SnapshotRequestPtr request = job->request(kind, folder);
    run_until([&] { return request->answer.has_value(); });
    return *request->answer;
  }

  /// The paths that contain `part`.
  [[nodiscard]] std::vector<std::string> files_with(std::string_view part) const {
    std::vector<std::string> paths = machine.memory.files();
    std::erase_if(paths, [&](const std::string& path) { return path.find(part) == std::string::npos; });
    return paths;
  }
  [[nodiscard]] std::vector<std::int64_t> output() { return numbers_in(machine.disk); }

  std::string log;
  SimulatedCluster machine{1};
};

}  // namespace weir::testing
