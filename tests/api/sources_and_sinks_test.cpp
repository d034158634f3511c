#include <future>
#include <map>
#include <mutex>
#include <numeric>

#include <weir/actors/simulation.hpp>

#include "tests/api/api_support.hpp"
#include "tests/support/temporary_folder.hpp"

namespace weir::testing {
namespace {

/// Gauges that each report once a millisecond, all over the same stretch of time.
struct Gauges {
  using Record = Event;
  struct Split {
    Number gauge = 0;
    Timestamp next = 0;
  };
  Number gauges = 5;
  Timestamp until = 400;

  [[nodiscard]] std::vector<Split> splits(int /*parallelism*/) const {
    std::vector<Split> all;
    for (Number gauge = 0; gauge < gauges; ++gauge) all.push_back({gauge});
    return all;
  }
  ReadStatus read(Split& split, SourceOutput<Event>& out) const {
    for (; out.room() > 0 && split.next < until; ++split.next) {
      // Each gauge falls silent now and then, which ends its session.
      if ((split.next + 17 * split.gauge) % 90 < 80)
        out.collect({std::to_string(split.gauge), split.next, split.next}, split.next);
    }
    return split.next < until ? ReadStatus::more : ReadStatus::finished;
  }
};

struct JustBehind {
  static void on_event(const Event& /*event*/, Timestamp time, WatermarkOutput& out) {
    if (time % 16 == 0) out.emit_watermark(time - 1);
  }
};

/// Never ends. Its first split has one late-night record and its second none; a third is found later.
struct Trickle {
  using Record = Event;
  struct Split {
    Number number = 0;
    bool done = false;
  };
  int listings = 0;

  [[nodiscard]] static Duration discovery_interval() { return 1ms; }
  std::vector<Split> splits(int /*parallelism*/) {
    return ++listings < 3 ? std::vector<Split>{{0}, {1}} : std::vector<Split>{{0}, {1}, {2}};
  }
  static ReadStatus read(Split& split, SourceOutput<Event>& out) {
    if (!std::exchange(split.done, true) && split.number != 1) out.collect({"a", 1, 0}, split.number == 0 ? 0 : 100);
    return ReadStatus::waiting;
  }
};

/// Ends, but its first split has nothing until its second has been read.
struct Relay {
  using Record = Number;
  using Split = Number;
  std::shared_ptr<Number> turn = std::make_shared<Number>();

  [[nodiscard]] static bool can_wait() { return true; }
  [[nodiscard]] static std::vector<Split> splits(int /*parallelism*/) { return {1, 0}; }
  ReadStatus read(Split split, SourceOutput<Number>& out) const {
    if (split != *turn) return ReadStatus::waiting;
    out.collect((*turn)++);
    return ReadStatus::finished;
  }
};

/// An outside system with transactions.
struct Ledger {
  std::mutex mutex;
  std::map<std::string, Numbers> staged;
  Numbers committed;
};

struct LedgerSink {
  std::shared_ptr<Ledger> ledger;
  std::string attempt;
  int transactions = 0;
  Numbers open_transaction;

  void open(RuntimeContext& context) { attempt = context.subtask().attempt_id; }
  void write(Number number) { open_transaction.push_back(number); }
  std::optional<std::string> prepare_commit() {
    if (open_transaction.empty()) return std::nullopt;
    const std::string name = attempt + "/" + std::to_string(transactions++);
    const std::lock_guard lock(ledger->mutex);
    ledger->staged[name] = std::exchange(open_transaction, {});
    return name;
  }
  void commit(const std::string& name) const {
    const std::lock_guard lock(ledger->mutex);
    for (const Number number : ledger->staged[name]) ledger->committed.push_back(number);
    ledger->staged.erase(name);
  }
  void abort_uncommitted(const Texts& keep) const {
    const std::lock_guard lock(ledger->mutex);
    std::erase_if(ledger->staged, [&](const auto& staged) { return std::ranges::count(keep, staged.first) == 0; });
  }
};

struct CountAtTimer {
  ValueState<Number> count;

  void open(RuntimeContext& context) { count = context.value_state<Number>("count"); }
  void operator()(const Event& /*event*/, KeyedContext<std::string, Event>& context) const {
    if (++count.edit() == 1) context.register_event_time_timer(10'000);
  }
  void on_timer(Timestamp time, KeyedContext<std::string, Event>& context) const {
    context.collect({context.key(), count.edit(), time});
  }
};

void check_seeds(const std::function<SimulatedJob()>& make_job, std::uint64_t seeds) {
  Simulation simulation(make_job);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const SimulationReport report = simulation.run(seed);
    CHECK_MESSAGE(report.passed(), "seed ", seed, ": ", report.problem);
    CHECK(!report.output.empty());
  }
}

}  // namespace

TEST_CASE("a sequence reaches both ends of the numbers, at any parallelism") {
  Environment env = with_parallelism(4);
  CHECK(sorted(results_of(env, env.from_sequence(INT64_MAX - 2, INT64_MAX))) ==
        Numbers{INT64_MAX - 2, INT64_MAX - 1, INT64_MAX});
  CHECK(results_of(env, env.from_sequence(INT64_MIN, INT64_MIN)) == Numbers{INT64_MIN});
  CHECK(results_of(env, env.from_collection(Numbers{})).empty());
}

TEST_CASE("lines that are written to a folder can be read from it") {
  const TemporaryFolder folder;
  Environment env = with_parallelism(2);
  env.from_elements<Event>({{"a", 1, 2}, {"b", 3, 4}}).write_lines(folder / "out");
  env.execute();
  CHECK(sorted(results_of(env, env.read_lines(folder / "out"))) == Texts{"(a,1,2)", "(b,3,4)"});
}

TEST_CASE("each split has its own watermark, so more splits than readers make nothing late") {
  Environment env = with_parallelism(2);
  const auto counts = env.from_source(Gauges{}, WatermarkStrategy<Event>::for_generator(JustBehind{}))
                          .window_all(TumblingEventTimeWindows::of(90ms))
                          .apply<Number>([](TimeWindow /*window*/, const Events& events, Collector<Number>& out) {
                            out.collect(std::ssize(events));
                          })
                          .set_parallelism(1)
                          .collect();
  CHECK(env.execute().late_records == 0);
  CHECK(std::ranges::count(counts.values(), 400) == 4);
}

TEST_CASE("an assigner overrides the source's timestamps and watermarks") {
  Environment env = with_parallelism(1);
  const auto backwards = WatermarkStrategy<Event>::for_bounded_out_of_orderness(1s).with_timestamp_assigner(
      [](const Event& event) { return std::chrono::system_clock::time_point(Duration(-event.time)); });
  const auto earliest = env.from_source(Gauges{.gauges = 1}, WatermarkStrategy<Event>::for_generator(JustBehind{}))
                            .assign_timestamps_and_watermarks(backwards)
                            .key_by(&Event::key)
                            .window(TumblingEventTimeWindows::of(1s))
                            .max(&Event::value);
  CHECK(results_of(env, earliest) == Events{{"0", 399, 1}, {"0", 0, 0}});
}

TEST_CASE("a split that is found later is read, and an idle one does not hold a window back") {
  Environment env = with_parallelism(1);
  env.set("pipeline.auto-watermark-interval", "1 ms");
  std::promise<Event> fired;
  env.from_source(Trickle{}, WatermarkStrategy<Event>::for_monotonous_timestamps().with_idleness(20ms))
      .key_by(&Event::key)
      .window(TumblingEventTimeWindows::of(10ms))
      .max(&Event::value)
      .sink_to([&](const Event& event) { fired.set_value(event); });
  const JobClient job = env.execute_async();
  auto result = fired.get_future();
  REQUIRE(result.wait_for(2min) == std::future_status::ready);
  CHECK(result.get() == Event{"a", 1, 0});
  job.cancel();
  CHECK(job.wait().state == JobState::canceled);
}

TEST_CASE("in a live source that ends, a waiting split does not hold up the others") {
  Environment env = with_parallelism(1);
  const auto numbers = env.from_source(Relay{}).collect();
  REQUIRE(env.job_graph().bounded);
  REQUIRE(env.job_graph().sources_can_wait);
  env.execute();
  CHECK(numbers.values() == Numbers{0, 1});
}

TEST_CASE("a function that keeps failing fails the job, and the error names it") {
  Environment env = with_parallelism(1);
  const auto seen = env.from_sequence(1, 3)
                        .filter([](Number n) { return n < 3 ? true : throw std::runtime_error("three is too many"); })
                        .name("Picky")
                        .collect();
  CHECK_THROWS_WITH_AS(env.execute(), doctest::Contains("'Picky' failed in subtask 1/1: three is too many"), Error);
  CHECK(seen.values().empty());
}

TEST_CASE("a user's two-phase sink commits each record once, whatever fails") {
  check_seeds(
      [] {
        const auto ledger = std::make_shared<Ledger>();
        Environment env;
        env.from_sequence(1, 2000).rebalance().sink_to(LedgerSink{ledger});
        return SimulatedJob{env.stream_graph(), [ledger] {
                              Texts lines;
                              for (const Number number : ledger->committed) lines.push_back(std::to_string(number));
                              return lines;
                            }};
      },
      30);
}

TEST_CASE("windows, joins and timers give the same answer, whatever fails") {
  check_seeds(
      [] {
        Environment env;
        const auto lines = env.capture_printed_lines();
        const auto events =
            env.from_source(Gauges{}, WatermarkStrategy<Event>::for_generator(JustBehind{})).key_by(&Event::key);
        const auto add = [](Event& total, const Event& next) {
          total = {total.key, total.value + next.value, std::max(total.time, next.time)};
        };
        events.window(SlidingEventTimeWindows::of(50ms, 20ms)).reduce(commutative(add)).print();
        events.window(TumblingEventTimeWindows::of(30ms)).max(&Event::value).print();
        events.window(EventTimeSessionWindows::with_gap(5ms)).reduce(add).print();
        events.process<Event>(CountAtTimer{}).print();
        events.interval_join(events)
            .between(11ms, 11ms)
            .process<Number>(
                [](const Event& a, const Event& b, Collector<Number>& out) { out.collect(a.value * b.value); })
            .print();
        return SimulatedJob{env.stream_graph(), [lines] { return lines.values(); }};
      },
      25);
}

}  // namespace weir::testing
