// A steady source, and a sink that slows down and recovers. A live table shows the backpressure travel upstream.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>

#include <fmt/os.h>
#include <unistd.h>

#include <weir/actors/load_monitor.hpp>
#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {
namespace {

/// Emits so many numbers a second while it can. It does not make up for the time that it was held back.
struct SteadySource {
  using Record = std::int64_t;
  using Split = std::int64_t;  ///< The next number.
  std::int64_t per_second = 0;
  std::int64_t count = 0;
  Clock* clock = nullptr;
  Timestamp due = 0;

  [[nodiscard]] static std::vector<Split> splits(int /*parallelism*/) { return {0}; }
  void open(SubtaskContext& context) { clock = &context.clock(); }
  ReadStatus read(Split& next, SourceOutput<Record>& out) {
    if (clock->now() < due) {
      out.wake_at(due);
      return ReadStatus::waiting;
    }
    const std::int64_t end_of_tick = std::min(count, (next / (per_second / 100) + 1) * (per_second / 100));
    while (next < end_of_tick && out.room() > 0) out.collect(next++);
    if (next == end_of_tick) due = std::max(due + 10, clock->now());
    return next < count ? ReadStatus::more : ReadStatus::finished;
  }
};

/// Takes a millisecond for each of the numbers in one stretch.
struct SlowingDatabase {
  std::int64_t slow_from = 0;
  std::int64_t slow_until = 0;
  Clock* clock = nullptr;

  void open(RuntimeContext& context) { clock = &context.clock(); }
  std::int64_t operator()(std::int64_t number) const {
    if (number >= slow_from && number < slow_until) clock->sleep_for(std::chrono::milliseconds(1));
    return number;
  }
};

double fullest_output(const SubtaskLoad& load) {
  return load.output_fullness.empty() ? 0 : std::ranges::max(load.output_fullness);
}

std::string load_table(const JobLoad& job, double seconds) {
  std::string text = fmt::format("{:<34}{:>8}{:>8}{:>6}{:>6}{:>15}{:>7}\n", fmt::format("after {:.1f} s", seconds),
                                 "in/s", "out/s", "busy", "idle", "backpressured", "queue");
  for (const SubtaskLoad& load : job.subtasks) {
    text += fmt::format("{:<31.31} {:<2}{:8.0f}{:8.0f}{:5.0f}%{:5.0f}%{:14.0f}%{:6.0f}%\n", load.name, load.subtask,
                        load.records_in_per_second, load.records_out_per_second, 100 * load.busy, 100 * load.idle,
                        100 * load.backpressured, 100 * fullest_output(load));
  }
  return text + job.verdict() + "\n";
}

std::string load_csv(const JobLoad& job, double seconds) {
  std::string text;
  for (const SubtaskLoad& load : job.subtasks) {
    const bool limits =
        job.bottleneck && job.bottleneck->vertex == load.vertex && job.bottleneck->subtask == load.subtask;
    text += fmt::format("{:.2f},{},{},{:.0f},{:.0f},{:.3f},{:.3f},{:.3f},{:.2f},{}\n", seconds, load.name, load.subtask,
                        load.records_in_per_second, load.records_out_per_second, load.busy, load.idle,
                        load.backpressured, fullest_output(load), limits ? job.bottleneck->busiest_operator : "");
  }
  return text;
}

}  // namespace

void backpressure(Environment& env, const Arguments& arguments) {
  constexpr std::int64_t per_second = 5000;
  const std::int64_t phase = arguments.integer("phase", 1, 3600);
  const std::int64_t slow_from = phase * per_second;
  const std::int64_t slow_until = slow_from + phase * 1000;
  const std::int64_t count = slow_until + phase * per_second;

  env.from_source(SteadySource{.per_second = per_second, .count = count})
      .name("Steady")
      .set_parallelism(1)
      .map([](std::int64_t number) { return number + 1; })
      .name("Enrich")
      .start_new_chain()
      .map(SlowingDatabase{.slow_from = slow_from, .slow_until = slow_until})
      .name("Database")
      .set_parallelism(1)
      .start_new_chain()
      .on_own_thread()
      .filter([count](std::int64_t number) { return number == count; })
      .set_parallelism(1)
      .print([](std::int64_t last, Line& line) { line << "stored the last of " << last << " records"; })
      .set_parallelism(1);
}

void watch_backpressure(const JobGraph& graph, const JobClient& job, const Arguments& arguments) {
  std::optional<fmt::ostream> csv;
  if (!arguments.text("csv").empty()) {
    csv.emplace(fmt::output_file(arguments.text("csv")));
    csv->print("seconds,vertex,subtask,records_in,records_out,busy,idle,backpressured,queue,bottleneck\n");
  }
  LoadMonitor monitor(graph);
  const Nanos began = system_clock().elapsed();
  for (std::string shown; !job.wait_for(std::chrono::milliseconds(500));) {
    const JobLoad load = monitor.measure(job.status());
    const double seconds = std::chrono::duration<double>(system_clock().elapsed() - began).count();
    // At a terminal each table replaces the last, and long lines are cut off so that they cannot wrap.
    const bool live = isatty(STDOUT_FILENO) != 0;
    if (!shown.empty()) fmt::print("{}", live ? fmt::format("\x1b[{}F\x1b[J", std::ranges::count(shown, '\n')) : "\n");
    shown = load_table(load, seconds);
    fmt::print("{}", live ? "\x1b[?7l" + shown + "\x1b[?7h" : shown);
    std::fflush(stdout);
    if (csv) csv->print("{}", load_csv(load, seconds));
  }
}

}  // namespace weir::examples
