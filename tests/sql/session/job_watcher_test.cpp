#include <chrono>
#include <cstdint>
#include <string>

#include <doctest/doctest.h>

#include <weir/sql.hpp>
#include <weir/sql/job_watcher.hpp>

namespace weir::watcher_test {
namespace {

using std::chrono::seconds;

/// One vertex that reads an endless table with watermarks, in two subtasks.
JobWatcher watcher(const std::string& settings = "") {
  const std::vector<SqlJob> jobs = TableEnvironment().plan_script(
      settings +
          "; CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen'); SELECT * FROM t",
      Sinks::real);
  return {build_job_graph(jobs.front().graph), {"Join"}};
}

JobSample rows_read(std::uint64_t first, std::uint64_t second) {
  return {{{0, 0}, {.operators = {{.name = "Source", .records_out = first}}}},
          {{0, 1}, {.operators = {{.name = "Source", .records_out = second}}}}};
}

}  // namespace

TEST_CASE("an input is reported once, when it has been idle while another went on") {
  JobWatcher job = watcher();
  CHECK(job.observe(rows_read(1, 1), seconds(0)).empty());
  CHECK(job.observe(rows_read(1, 1), seconds(60)).empty());
  CHECK(job.observe(rows_read(2, 2), seconds(61)).empty());
  const auto notices = job.observe(rows_read(9, 2), seconds(80));
  REQUIRE(notices.size() == 1);
  CHECK(notices.front().starts_with("Subtask 1 of Source has been idle for 19 s"));
  CHECK(job.observe(rows_read(10, 2), seconds(90)).empty());
}

TEST_CASE("an input that never starts is reported even when the others have paused") {
  JobWatcher job = watcher();
  CHECK(job.observe(rows_read(0, 0), seconds(0)).empty());
  CHECK(job.observe(rows_read(5, 0), seconds(1)).empty());
  CHECK(job.observe(rows_read(5, 0), seconds(11)).size() == 1);
}

TEST_CASE("an input that was restored behind the others is reported though none has read since") {
  JobWatcher job = watcher();
  JobSample sample = rows_read(0, 0);
  CHECK(job.observe(sample, seconds(0)).empty());
  CHECK(job.observe(sample, seconds(11)).empty());
  sample[{0, 0}].watermark = 1000;
  CHECK(job.observe(sample, seconds(12)).size() == 1);
}

TEST_CASE("an input with an idle timeout holds nothing back") {
  JobWatcher job = watcher("SET 'table.exec.source.idle-timeout' = '1 s'");
  CHECK(job.observe(rows_read(1, 1), seconds(0)).empty());
  CHECK(job.observe(rows_read(9, 1), seconds(80)).empty());
}

TEST_CASE("late rows and growing state are reported again whenever they have doubled") {
  JobWatcher job = watcher();
  const auto notices = [&](std::uint64_t times) {
    const OperatorSample join{.name = "Join",
                              .state_bytes = times * JobWatcher::notable_state_bytes,
                              .counters = {{std::string(late_records_counter), static_cast<std::int64_t>(times)}}};
    return job.observe({{{1, 0}, {.operators = {join}}}}, seconds(0)).size();
  };
  CHECK(notices(0) == 0);
  CHECK(notices(2) == 2);
  CHECK(notices(3) == 0);
  CHECK(notices(4) == 2);
}

}  // namespace weir::watcher_test
