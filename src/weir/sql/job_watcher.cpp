#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include <fmt/format.h>

#include <weir/core/units.hpp>
#include <weir/sql/job_watcher.hpp>
#include <weir/table/table_factory.hpp>

namespace weir {
namespace {

struct CounterNotice {
  std::string_view counter;
  std::string_view subject;
  std::string_view story;
};

constexpr std::array counter_notices{
    CounterNotice{
        late_records_counter, "late row",
        "dropped, having come behind the watermark. A longer delay in the WATERMARK clause waits for such rows."},
    CounterNotice{skipped_records_counter, "malformed record", "skipped, as 'ignore-parse-errors' allows."},
    CounterNotice{nulled_fields_counter, "malformed field", "read as NULL, as 'ignore-parse-errors' allows."},
};

std::string tell(const CounterNotice& notice, std::uint64_t count, std::string_view when) {
  return fmt::format("{}{} {}{} {}", when, count, notice.subject, count == 1 ? " was" : "s were", notice.story);
}

}  // namespace

JobSample sample_job(const JobStatus& status) {
  JobSample sample;
  for (const TaskStatus& task : status.tasks) {
    if (!task.metrics) continue;
    TaskSample figures = task.metrics->sample(system_clock().elapsed());
    // A finished subtask holds nothing back.
    if (task.state == TaskState::finished) figures.watermark = max_timestamp;
    if (!figures.operators.empty()) sample[{task.vertex, task.subtask}] = std::move(figures);
  }
  return sample;
}

JobWatcher::JobWatcher(const JobGraph& graph, std::set<std::string> growing_operators)
    : bounded_(graph.bounded), growing_operators_(std::move(growing_operators)) {
  for (int vertex = 0; vertex < static_cast<int>(graph.vertices.size()); ++vertex) {
    const OperatorLogic& head = graph.vertices[vertex].chain->front().logic;
    if (!head.source) continue;
    sources_.insert(vertex);
    if (head.watermarks.make_generator && !head.watermarks.idle_timeout && head.source->can_wait())
      timed_sources_.insert(vertex);
  }
}

std::vector<std::string> JobWatcher::observe(const JobSample& sample, Nanos now) {
  std::vector<std::string> notices;
  // A job that will end is summed up then.
  if (bounded_) return notices;
  std::map<std::string, std::uint64_t, std::less<>> counters;
  std::map<std::string, std::uint64_t> state_bytes;
  for (const auto& [task, figures] : sample) {
    for (const OperatorSample& step : figures.operators) {
      for (const auto& [name, count] : step.counters) counters[name] += count;
      if (growing_operators_.contains(step.name)) state_bytes[step.name] += step.state_bytes;
    }
  }
  for (const CounterNotice& notice : counter_notices) {
    const std::string name(notice.counter);
    if (is_news(name, counters[name], 1)) notices.push_back(tell(notice, counters[name], "So far, "));
  }
  for (const auto& [name, bytes] : state_bytes) {
    if (!is_news(name, bytes, notable_state_bytes)) continue;
    notices.push_back(
        fmt::format("The state of {} keeps growing, and has reached {}. Set 'table.exec.state.ttl' to drop old "
                    "entries, or use a window.",
                    name, format_memory_size(bytes)));
  }
  find_idle_inputs(sample, now, notices);
  return notices;
}

void JobWatcher::find_idle_inputs(const JobSample& sample, Nanos now, std::vector<std::string>& notices) {
  std::optional<Nanos> latest_row;
  Timestamp furthest = min_timestamp;
  for (const auto& [task, figures] : sample) {
    if (!sources_.contains(task.first)) continue;
    Input& input = inputs_.try_emplace(task, Input{.last_row = now}).first->second;
    const std::uint64_t rows = figures.operators.front().records_out;
    if (rows != input.rows) input = {rows, now};
    if (rows > 0) latest_row = std::max(latest_row.value_or(input.last_row), input.last_row);
    if (figures.watermark != max_timestamp) furthest = std::max(furthest, figures.watermark);
  }
  for (const auto& [task, figures] : sample) {
    if (!timed_sources_.contains(task.first) || figures.watermark == max_timestamp) continue;
    Input& input = inputs_[task];
    // One that has never given a row holds the watermark at its very start, even if the others have paused too.
    // After a restore the others may have gone ahead in an earlier run.
    if (input.reported || (!latest_row && figures.watermark >= furthest)) continue;
    if ((input.rows == 0 ? now : latest_row.value_or(now)) - input.last_row < idle_patience) continue;
    input.reported = true;
    notices.push_back(
        fmt::format("Subtask {} of {} has been idle for {} s while other inputs go on, and holds the watermark back, "
                    "so windows cannot "
                    "close. Set 'table.exec.source.idle-timeout' to go on without an idle input.",
                    task.second, figures.operators.front().name,
                    std::chrono::duration_cast<std::chrono::seconds>(now - input.last_row).count()));
  }
}

bool JobWatcher::is_news(const std::string& name, std::uint64_t figure, std::uint64_t least) {
  std::uint64_t& reported = reported_[name];
  if (figure < std::max(least, 2 * reported)) return false;
  reported = figure;
  return true;
}

std::vector<std::string> JobWatcher::conclude(const JobResult& result) {
  std::vector<std::string> notices;
  if (std::exchange(concluded_, true)) return notices;
  if (result.already_finished) return {"The job had already finished, so it was not run again."};
  for (const CounterNotice& notice : counter_notices) {
    const auto found = result.counters.find(std::string(notice.counter));
    if (found != result.counters.end() && found->second > 0) notices.push_back(tell(notice, found->second, ""));
  }
  return notices;
}

std::uint64_t JobWatcher::rows_read(const JobSample& sample) const {
  std::uint64_t rows = 0;
  for (const auto& [task, figures] : sample) {
    if (sources_.contains(task.first)) rows += figures.operators.front().records_out;
  }
  return rows;
}

}  // namespace weir
