#include <csignal>
#include <filesystem>
#include <latch>

#include <doctest/doctest.h>

#include <weir/actors/cluster.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/log.hpp>
#include <weir/core/machine.hpp>
#include <weir/graph/job_graph.hpp>

#include "tests/actors/test_jobs.hpp"
#include "tests/support/temporary_folder.hpp"

namespace weir::testing {
namespace {

struct RealJobs {
  RealJobs() { log::set_level(log::Level::error); }

  [[nodiscard]] JobGraph counting(Numbers numbers, const std::string& output = "out") const {
    return build_job_graph(counting_job(numbers, folder / output).set("parallelism.default", "2").graph);
  }
  [[nodiscard]] std::vector<std::int64_t> output(const std::string& name = "out") const {
    return numbers_in(local_file_system(), folder / name);
  }
  /// Each checkpoint commits what has been read by then.
  void commit_until(const JobClient& job, std::size_t numbers) const {
    while (output().size() < numbers) job.checkpoint();
  }

  TemporaryFolder folder;
};

Configuration with_quick_heartbeats() {
  return Configuration().set("heartbeat.interval", "5 ms").set("heartbeat.timeout", "100 ms");
}

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator());
}

TEST_CASE_FIXTURE(RealJobs, "a job runs to its end, and its result has its counters") {
  const JobResult result = Cluster().submit(counting({.count = 5000})).wait();
  CHECK(result.state == JobState::finished);
  CHECK(result.counters.at("counted") == 5000);
  CHECK(output() == expected_counts(5000));
}

TEST_CASE_FIXTURE(RealJobs, "jobs that do not all fit take turns in the slots") {
  Cluster cluster(Configuration().set("taskmanager.numberOfTaskSlots", "3"));
  std::vector<JobClient> jobs;
  jobs.reserve(8);
  for (int job = 0; job < 8; ++job) jobs.push_back(cluster.submit(counting({}, std::to_string(job))));
  for (int job = 0; job < 8; ++job) {
    CHECK(jobs[job].wait().state == JobState::finished);
    CHECK(output(std::to_string(job)) == expected_counts(120));
  }
  CHECK(cluster.jobs().empty());
}

TEST_CASE_FIXTURE(RealJobs, "a job that fails says where and why") {
  NumberJob job;
  job.map("divide", {job.source("numbers")},
          [](std::int64_t, int) -> std::int64_t { throw std::domain_error("by zero"); });
  const JobResult result = Cluster().submit(build_job_graph(job.set("parallelism.default", "1").graph)).wait();
  CHECK(result.state == JobState::failed);
  CHECK_THROWS_WITH_AS(result.throw_if_failed(), "'divide' failed in subtask 1/1: by zero", Error);
}

TEST_CASE_FIXTURE(RealJobs, "destroying a cluster cancels its jobs, and their clients live on") {
  std::optional<JobClient> job;
  {
    Cluster cluster;
    job = cluster.submit(build_job_graph(endless_job().graph));
    job->checkpoint();
  }
  CHECK(job->wait().state == JobState::canceled);
  job->cancel();
  CHECK_THROWS_WITH(job->savepoint(folder.path()), "cannot take a savepoint: the job is CANCELED");
}

TEST_CASE_FIXTURE(RealJobs, "Ctrl-C cancels the job") {
  const auto inherited = std::signal(SIGINT, SIG_DFL);
  Cluster cluster;
  const JobClient job = cluster.submit(build_job_graph(endless_job().graph));
  {
    const CancelOnInterrupt guard(job);
    CHECK_FALSE(guard.interrupted());
    std::raise(SIGINT);
    CHECK(job.wait().state == JobState::canceled);
    CHECK(guard.interrupted());
  }
  CHECK((std::signal(SIGINT, inherited) == SIG_DFL));
}

TEST_CASE_FIXTURE(RealJobs, "a job outlives its TaskManager and its leader") {
  Cluster cluster(with_quick_heartbeats());
  NumberJob counting = counting_job({.endless = true}, folder / "out");
  counting.set("execution.checkpointing.interval", "1 h")
      .set("restart-strategy.exponential-delay.initial-backoff", "1 ms");
  const JobClient job = cluster.submit(build_job_graph(counting.graph));
  commit_until(job, 120);

  cluster.kill_task_manager(job.status().tasks.front().task_manager);
  CHECK_THROWS_WITH(job.checkpoint(), doctest::Contains("its heartbeat timed out"));
  job.checkpoint();
  CHECK(job.status().restarts == 1);
  cluster.kill_leader();
  job.stop_with_savepoint(folder / "savepoints", true);
  CHECK(job.wait().counters.at("counted") == 120);
  CHECK(output() == expected_counts(120));
}

TEST_CASE_FIXTURE(
    RealJobs,
    "user code that holds every worker starves neither the control actors nor a subtask with its own thread") {
  std::latch all_held(available_cores());
  std::latch release(1);
  NumberJob hog;
  hog.set("parallelism.default", std::to_string(available_cores()));
  hog.map("hold", {hog.source("numbers", {.count = available_cores(), .splits = available_cores()})},
          [&](std::int64_t n, int) {
            all_held.count_down();
            release.wait();
            return n;
          });
  Cluster cluster(with_quick_heartbeats());
  const JobClient hogging = cluster.submit(build_job_graph(hog.graph));
  all_held.wait();

  NumberJob other = counting_job({}, folder / "out");
  for (StreamNode& node : other.graph.nodes) node.logic.own_thread = true;
  CHECK(cluster.submit(build_job_graph(other.graph)).wait().state == JobState::finished);
  release.count_down();
  CHECK(hogging.wait().state == JobState::finished);
}

TEST_CASE_FIXTURE(RealJobs, "a job that has ended holds no file open, and nothing of its graph") {
  const auto open_files = entries_in("/proc/self/fd");
  std::weak_ptr<const ChainSpec> chain;
  {
    JobGraph graph = counting({});
    graph.configuration.set("execution.checkpointing.dir", folder / "checkpoints");
    chain = graph.vertices.back().chain;
    Cluster cluster;
    cluster.submit(std::move(graph)).wait().throw_if_failed();
    CHECK(entries_in("/proc/self/fd") == open_files);
  }
  CHECK(chain.expired());
}

}  // namespace
}  // namespace weir::testing
