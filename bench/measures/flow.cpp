// Jobs that are not limited by the processor: idle, paced, and held back by a slow sink.

#include <algorithm>
#include <ctime>

#include <fmt/core.h>

#include <weir/actors/load_monitor.hpp>
#include <weir/core/machine.hpp>
#include <weir/weir.hpp>

#include "measures.hpp"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

/// Keeps the processor busy, which takes a more exact time than sleeping does.
void spin_for(Nanos time) {
  for (const Nanos until = system_clock().elapsed() + time; system_clock().elapsed() < until;) continue;
}

/// Emits the time at which each record is due, however late it is read. It polls, because a sleep would add its own
/// lateness to every record.
struct DueTimes {
  using Record = std::int64_t;
  using Split = std::int64_t;
  Nanos first;
  Nanos gap;
  std::int64_t count;

  [[nodiscard]] static std::vector<Split> splits(int /*parallelism*/) { return {0}; }
  ReadStatus read(Split& next, SourceOutput<Record>& out) const {
    const Nanos now = system_clock().elapsed();
    for (; next < count && out.room() > 0 && first + next * gap <= now; ++next)
      out.collect((first + next * gap).count());
    if (next == count) return ReadStatus::finished;
    out.waker()();
    return ReadStatus::waiting;
  }
};

struct Silence {
  using Record = std::int64_t;
  using Split = int;
  [[nodiscard]] static std::vector<Split> splits(int /*parallelism*/) { return {0, 1}; }
  [[nodiscard]] static bool bounded() { return false; }
  static ReadStatus read(Split& /*split*/, SourceOutput<Record>& out) {
    std::ignore = out.waker();
    return ReadStatus::waiting;
  }
};

std::int64_t own_key(std::int64_t n) { return n; }

}  // namespace

void measure_idle() {
  Environment env;
  env.set_parallelism(2)
      .from_source(Silence{},
                   WatermarkStrategy<std::int64_t>::for_monotonous_timestamps().with_timestamp_assigner(own_key))
      .key_by(own_key)
      .sink_to([](std::int64_t /*record*/) {});
  const JobClient job = env.execute_async();
  const std::clock_t before = std::clock();
  const double seconds = seconds_of([&] { std::ignore = job.wait_for(5s); });
  fmt::print("an idle job uses {:.2f}% of a core\n",
             100.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / seconds);
}

void measure_latency() {
  constexpr std::int64_t count = 1'000'000;
  const DueTimes source{.first = system_clock().elapsed() + 100ms, .gap = 10us, .count = count};
  std::vector<Nanos> latencies(count);
  Environment env;
  env.from_source(source).set_parallelism(1).key_by(own_key).sink_to([&](std::int64_t due) {
    latencies[(Nanos(due) - source.first) / source.gap] = system_clock().elapsed() - Nanos(due);
  });
  env.execute();
  std::ranges::sort(latencies);
  fmt::print("100,000 records a second across one shuffle: median {:.3f} ms, p99 {:.3f} ms, p99.9 {:.3f} ms\n",
             to_millis(latencies[count / 2]), to_millis(latencies[count / 100 * 99]),
             to_millis(latencies[count / 1000 * 999]));
}

void measure_backpressure() {
  Environment env;
  env.set_parallelism(1)
      .enable_checkpointing(1s)
      .from_sequence(0, INT64_MAX - 1)
      .filter([](std::int64_t /*n*/) { return spin_for(300us), true; })
      .key_by(own_key)
      .sink_to([](std::int64_t /*n*/) { spin_for(1ms); });
  LoadMonitor monitor(env.job_graph());
  const JobClient job = env.execute_async();
  std::ignore = job.wait_for(2s);
  std::ignore = monitor.measure(job.status());
  const std::uint64_t memory_before = resident_memory();
  std::ignore = job.wait_for(15s);
  const JobStatus status = job.status();
  const JobLoad load = monitor.measure(status);
  fmt::print(
      "a source of 0.3 ms a record before a sink of 1 ms: {:.0f} records/s, backpressured {:.1f}% (70% implied)\n",
      load.subtasks.back().records_in_per_second, 100 * load.subtasks.front().backpressured);
  fmt::print("{}\nthe slowest of {} checkpoints took {:.0f} ms; memory went from {} KB to {} KB\n", load.verdict(),
             status.checkpoints.size(),
             to_millis(std::ranges::max(status.checkpoints, {}, &CheckpointStatus::duration).duration),
             memory_before >> 10, resident_memory() >> 10);
}

}  // namespace weir::bench
