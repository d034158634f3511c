#include <functional>
#include <string>

#include <doctest/doctest.h>

#include <weir/actors/simulation.hpp>
#include <weir/weir.hpp>

#include "examples/example.hpp"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;

struct Visit {
  std::string page;
  std::int64_t time = 0;
};

struct WatermarkAfterEach {
  static void on_event(const Visit& /*visit*/, Timestamp time, WatermarkOutput& out) { out.emit_watermark(time - 1); }
};

/// In order of time, with uneven gaps.
DataStream<Visit> visits(Environment& env, const std::string& uid, std::int64_t step) {
  std::vector<Visit> all;
  for (std::int64_t n = 0; n < 90; ++n) all.push_back({std::to_string(n * n % 7), n * step + n % step});
  const auto watermarks =
      WatermarkStrategy<Visit>::for_generator(WatermarkAfterEach{}).with_timestamp_assigner(&Visit::time);
  return env.from_collection(std::move(all))
      .uid(uid)
      .assign_timestamps_and_watermarks(watermarks)
      .uid(uid + " in time");
}

void survives_faults(const std::function<void(Environment&)>& build) {
  Simulation simulation([&] {
    Environment env;
    const auto lines = env.capture_printed_lines();
    build(env);
    return SimulatedJob{.graph = env.stream_graph(), .output = [lines] { return lines.values(); }};
  });
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const SimulationReport report = simulation.run(seed);
    REQUIRE_MESSAGE(report.passed(), "seed ", seed, ": ", report.problem);
    REQUIRE_FALSE(report.output.empty());
  }
}

template <class Windows>
void sums_survive_faults(Windows windows) {
  survives_faults([&](Environment& env) {
    visits(env, "visits", 3).key_by(&Visit::page).window(windows).sum(&Visit::time).uid("sums").print().uid("out");
  });
}

TEST_CASE("each example that ends survives faults") {
  for (const examples::Example& example : examples::all_examples()) {
    CAPTURE(example.name);
    if (example.bounded)
      survives_faults([&](Environment& env) { example.build(env, examples::Arguments(example.flags)); });
  }
}

TEST_CASE("sliding and session windows survive faults and rescaling") {
  sums_survive_faults(SlidingEventTimeWindows::of(30ms, 10ms));
  sums_survive_faults(EventTimeSessionWindows::with_gap(10ms));
}

TEST_CASE("an interval join survives faults and rescaling") {
  survives_faults([](Environment& env) {
    const auto pair_up = [](const Visit& a, const Visit& b, ProcessContext<std::int64_t>& out) {
      out.collect(a.time * 1000 + b.time);
    };
    const auto later = visits(env, "later", 4).key_by(&Visit::page);
    visits(env, "earlier", 3)
        .key_by(&Visit::page)
        .interval_join(later)
        .between(0ms, 20ms)
        .process<std::int64_t>(pair_up)
        .uid("join")
        .print()
        .uid("out");
  });
}

}  // namespace
}  // namespace weir::testing
