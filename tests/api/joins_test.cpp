#include <span>

#include <weir/core/random.hpp>

#include "tests/api/api_support.hpp"

namespace weir::testing {
namespace {

constexpr auto pair_up = [](const Event& left, const Event& right, ProcessContext<Event>& context) {
  context.collect({left.key, left.value * 1000 + right.value, context.timestamp()});
};

struct JoinInputs {
  Environment env = with_parallelism(2);
  DataStream<Event> left = timed({{"a", 1, 1}, {"a", 2, 9}, {"b", 3, 9}, {"a", 4, 10}});
  DataStream<Event> right = timed({{"a", 5, 2}, {"c", 6, 3}, {"a", 7, 19}, {"b", 8, 20}});

  DataStream<Event> timed(Events events) {
    return env.from_collection(std::move(events)).assign_timestamps_and_watermarks(event_times());
  }
};

}  // namespace

TEST_CASE_FIXTURE(JoinInputs, "a window join pairs the records of one key and window") {
  const auto pairs = left.join(right)
                         .where(&Event::key)
                         .equal_to(&Event::key)
                         .window(TumblingEventTimeWindows::of(10ms))
                         .apply([](const Event& a, const Event& b) { return a.value * 10 + b.value; });
  CHECK(sorted(results_of(env, pairs)) == Numbers{15, 25, 47});
}

TEST_CASE_FIXTURE(JoinInputs, "a co-group also sees windows with one side empty") {
  const auto sizes = left.co_group(right)
                         .where(&Event::key)
                         .equal_to([](const Event& event) { return event.key; })
                         .window(TumblingEventTimeWindows::of(10ms))
                         .apply<Number>([](std::span<const Event> a, std::span<const Event> b, Collector<Number>& out) {
                           out.collect(std::ssize(a) * 10 + std::ssize(b));
                         });
  CHECK(sorted(results_of(env, sizes)) == Numbers{1, 1, 10, 11, 21});
}

TEST_CASE_FIXTURE(JoinInputs, "an interval join's bounds may be exclusive") {
  const auto join = left.key_by(&Event::key).interval_join(right.key_by(&Event::key)).between(1ms, 10ms);
  const auto exclusive = join.lower_bound_exclusive().upper_bound_exclusive().process<Event>(pair_up).collect();
  CHECK(sorted(results_of(env, join.process<Event>(pair_up))) ==
        Events{{"a", 1005, 2}, {"a", 2007, 19}, {"a", 4007, 19}});
  CHECK(exclusive.values() == Events{{"a", 4007, 19}});
}

TEST_CASE("an interval join finds the pairs of a nested loop, across restores, and then holds nothing") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Number lower = random.between(-12, 8);
    const Number upper = lower + random.between(0, 12);
    Driver driver(
        keyed_events().interval_join(keyed_events()).between(Duration(lower), Duration(upper)).process<Event>(pair_up),
        {.inputs = 2});
    std::array<Events, 2> sides;
    Events pairs;
    for (Timestamp now = 0; now < 60; ++now) {
      const int side = static_cast<int>(random.below(2));
      sides[side].push_back({random.chance(0.5) ? "a" : "b", now, now + random.between(0, 9)});
      for (const Event& pair : driver.watermark(now).send({sides[side].back()}, side).take()) pairs.push_back(pair);
      if (random.chance(0.1)) driver.restart();
    }
    Events expected;
    for (const Event& left : sides[0]) {
      for (const Event& right : sides[1]) {
        if (left.key != right.key || right.time < left.time + lower || right.time > left.time + upper) continue;
        expected.push_back({left.key, left.value * 1000 + right.value, std::max(left.time, right.time)});
      }
    }
    CHECK(sorted(pairs) == sorted(expected));
    CHECK(driver.watermark(100).restart().holds_nothing());
  }
}

TEST_CASE("a record at the watermark is not late, so it meets all of its partners") {
  Driver driver(keyed_events().interval_join(keyed_events()).between(0ms, 5ms).process<Event>(pair_up), {.inputs = 2});
  CHECK(driver.send({{"a", 1, 5}}).watermark(10).send({{"a", 2, 10}}, 1).take() == Events{{"a", 1002, 10}});
}

TEST_CASE("an interval join counts late records, or sends them aside") {
  const auto join = keyed_events().interval_join(keyed_events()).between(-5ms, 5ms);
  Driver driver(join.side_output_left_late_data({"left"}).process<Event>(pair_up),
                {.inputs = 2, .side_outputs = {"left"}});
  CHECK(driver.watermark(10).send({{"a", 1, 9}}).send({{"a", 2, 9}}, 1).take().empty());
  CHECK(driver.take("left") == Events{{"a", 1, 9}});
  CHECK(driver.harness().counter(late_records_counter) == 1);
}

}  // namespace weir::testing
