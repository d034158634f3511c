// Checkpoints of a gigabyte of keyed state, and the cost of many keys.

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include <weir/core/random.hpp>
#include <weir/operators/metrics.hpp>
#include <weir/weir.hpp>

#include "measures.hpp"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

using Account = std::array<std::int64_t, 12>;
constexpr std::int64_t accounts = 10'000'000;  // With its key, 104 bytes each.

std::int64_t scattered_key(std::int64_t n, std::int64_t keys) {
  return static_cast<std::int64_t>(Random(n).below(keys));
}

/// Visits every key once, and then random ones, as far as it is allowed to.
struct Visits {
  using Record = std::int64_t;
  using Split = std::int64_t;  ///< The next visit; one split has the even ones.
  std::atomic<std::int64_t>* allowed;

  [[nodiscard]] static std::vector<Split> splits(int /*parallelism*/) { return {0, 1}; }
  [[nodiscard]] static bool bounded() { return false; }
  ReadStatus read(Split& next, SourceOutput<Record>& out) const {
    const std::int64_t limit = *allowed;
    for (; next < limit && out.room() > 0; next += 2)
      out.collect(next < accounts ? next : scattered_key(next, accounts));
    return next < limit ? ReadStatus::more : ReadStatus::waiting;
  }
};

JobClient start_accounts(Environment& env, std::atomic<std::int64_t>& allowed) {
  env.set_parallelism(2)
      .from_source(Visits{&allowed})
      .key_by([](std::int64_t key) { return key; })
      .map_with_state<Account>([](std::int64_t key, Account& account) { return account[key % 12] += key; })
      .sink_to([](std::int64_t /*balance*/) {});
  return env.execute_async();
}

std::int64_t records_received(const JobClient& job) {
  std::uint64_t records = 0;
  for (const TaskStatus& task : job.status().tasks) {
    if (task.metrics) records += task.metrics->sample({}).records_in;
  }
  return static_cast<std::int64_t>(records);
}

void await_records(const JobClient& job, std::int64_t records) {
  while (records_received(job) < records) {
    if (const auto ended = job.wait_for(1ms)) ended->throw_if_failed();
  }
}

double steady_throughput(Environment env) {
  std::atomic<std::int64_t> allowed = INT64_MAX;
  const JobClient job = start_accounts(env, allowed);
  await_records(job, 2 * accounts);
  const std::int64_t before = records_received(job);
  const double seconds = seconds_of([&] { std::ignore = job.wait_for(40s); });
  const double rate = static_cast<double>(records_received(job) - before) / seconds;
  job.cancel();
  for (const CheckpointStatus& checkpoint : job.wait().checkpoints) {
    if (!checkpoint.failure.empty()) continue;  // Cut short by the cancellation.
    fmt::print("  checkpoint {}: {} MB in {:.2f} s, longest hold {:.1f} ms\n", checkpoint.id,
               checkpoint.written_bytes >> 20, to_seconds(checkpoint.duration), to_millis(checkpoint.longest_hold));
  }
  return rate;
}

void measure_increment(const std::string& folder) {
  std::atomic<std::int64_t> allowed = accounts;
  Environment env;
  env.enable_checkpointing(1h, folder).restore_from(folder);
  const JobClient job = start_accounts(env, allowed);
  await_records(job, accounts);
  job.checkpoint();
  await_records(job, allowed += accounts / 100);
  job.checkpoint();
  job.cancel();
  const auto checkpoints = job.wait().checkpoints;
  fmt::print("after 1% of the keys changed: {:.1f} MB written, {:.1f}% of the state\n",
             static_cast<double>(checkpoints.at(1).written_bytes) / (1 << 20),
             100.0 * static_cast<double>(checkpoints.at(1).written_bytes) /
                 static_cast<double>(checkpoints.at(0).written_bytes));
}

void measure_restore(const std::string& folder) {
  const double reading = seconds_of([&] {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) std::ignore = local_file_system().read_file(entry.path());
    }
  });
  std::atomic<std::int64_t> allowed = accounts + accounts / 100 + 1000;
  Environment env;
  env.restore_from(folder);
  const double restoring = seconds_of([&] { await_records(start_accounts(env, allowed), 1000); });
  fmt::print("restore {:.2f} s, reading its files from the page cache {:.2f} s: {:.1f} times\n", restoring, reading,
             restoring / reading);
}

}  // namespace

void measure_state() {
  const std::string folder =
      std::filesystem::temp_directory_path() / fmt::format("weir-bench-{}", system_clock().now());
  const double without = steady_throughput(Environment());
  Environment checkpointing;
  checkpointing.enable_checkpointing(10s, folder + "/steady");
  const double with = steady_throughput(std::move(checkpointing));
  fmt::print("1 GB of state, every key changing: {:.1f} M records/s, with a checkpoint every 10 s {:.1f} ({:.0f}%)\n",
             without / 1e6, with / 1e6, 100 * with / without);
  measure_increment(folder + "/increment");
  measure_restore(folder + "/increment");
  std::filesystem::remove_all(folder);
}

void measure_keys() {
  constexpr std::int64_t records = 100'000'000;
  for (const std::int64_t keys : {100'000, 10'000'000}) {
    Environment env;
    env.set_parallelism(1)
        .from_sequence(0, records - 1)
        .map([keys](std::int64_t n) { return std::pair(scattered_key(n, keys), n); })
        .key_by([](const auto& pair) { return pair.first; })
        .reduce([](auto total, const auto& next) { return decltype(total)(total.first, total.second + next.second); })
        .sink_to([](const auto& /*total*/) {});
    const double in_weir = seconds_of([&] { env.execute(); });
    boost::unordered_flat_map<std::int64_t, std::int64_t> totals;
    const double bare = seconds_of([&] {
      for (std::int64_t n = 0; n < records; ++n) totals[scattered_key(n, keys)] += n;
    });
    fmt::print("{:>8} keys: {:.1f} ns a record in one subtask, {:.1f} ns in a bare hash map\n", totals.size(),
               1e9 * in_weir / records, 1e9 * bare / records);
  }
}

}  // namespace weir::bench
