#include <span>

#include <weir/core/random.hpp>

#include "tests/api/api_support.hpp"

namespace weir::testing {
namespace {

/// Its result shows the order in which it saw the records.
constexpr auto in_order = [](const Event& a, const Event& b) {
  return Event{a.key, (a.value * 31 + b.value) % 1'000'003, b.time};
};
constexpr auto add_values = [](Event& total, const Event& next) { total.value += next.value; };
constexpr auto at_window_start = [](const Event& total, WindowContext<std::string, Event>& context) {
  context.collect({total.key, total.value, context.window().start});
};

/// Not the default by its type, so it takes the windows through the general operator.
struct PlainEndTrigger {
  static TriggerResult on_element(const Event& event, Timestamp time, TriggerContext& context) {
    return WindowEndTrigger{}.on_element(event, time, context);
  }
  static TriggerResult on_window_end(TriggerContext& /*context*/) { return TriggerResult::fire; }
};

struct CountRecords {
  static Number create_accumulator() { return 0; }
  static void add(Number& count, const Event& /*event*/) { ++count; }
  static void merge(Number& count, Number other) { count += other; }
  static Number get_result(Number count) { return count; }
};

/// Fires when a window has been quiet for 50 ms of processing time.
struct QuietTrigger {
  static TriggerResult on_element(const Event& /*event*/, Timestamp /*time*/, TriggerContext& context) {
    context.set_timer(TimeDomain::processing_time, context.now(TimeDomain::processing_time) + 50);
    return TriggerResult::wait;
  }
  static TriggerResult on_timer(TimeDomain /*domain*/, Timestamp /*time*/, TriggerContext& /*context*/) {
    return TriggerResult::fire_and_purge;
  }
};

/// Windows that double in length: [1, 2), [2, 4), [4, 8) and so on.
struct Octaves {
  [[nodiscard]] static TimeDomain domain() { return TimeDomain::event_time; }
  static void assign(const Event& /*event*/, Timestamp time, std::vector<TimeWindow>& windows) {
    const auto start = static_cast<Timestamp>(std::bit_floor(static_cast<std::uint64_t>(time)));
    windows.push_back({start, 2 * start});
  }
};

/// What a seeded script of disordered records and watermarks gives, step by step.
std::vector<Events> play(const DataStream<Event>& windows, std::uint64_t seed, bool restarts) {
  Random random(seed);
  Driver driver(windows, {.side_outputs = {"late"}});
  std::vector<Events> steps;
  for (Timestamp now = -40; now < 100; now += random.between(1, 15)) {
    Events events(random.between(1, seed % 5 == 0 ? 250 : 8));
    for (Event& event : events)
      event = {std::string(1, "abc"[random.below(3)]), random.between(1, 99), now + random.between(-25, 10)};
    steps.push_back(sorted(driver.send(events).watermark(now - random.between(0, 10)).take()));
    steps.push_back(driver.take("late"));
    if (random.chance(0.3) && restarts) driver.restart();
  }
  steps.push_back(sorted(driver.watermark(1000).take()));
  CHECK(driver.restart().holds_nothing());
  return steps;
}

AlignedWindows some_windows(Random& random) {
  const Number slide = random.between(1, 12);
  return SlidingEventTimeWindows::of(Duration(random.between(1, 30)), Duration(slide),
                                     Duration(random.between(1 - slide, slide - 1)));
}

const OutputTag<Event> late_events{"late"};

}  // namespace

TEST_CASE("aligned windows give what the general operator gives, in order of arrival and across restores") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto windows = keyed_events()
                             .window(some_windows(random))
                             .allowed_lateness(Duration(seed % 3 * 6))
                             .side_output_late_data(late_events);
    const auto general = windows.trigger(PlainEndTrigger{}).reduce<Event>(in_order, at_window_start);
    const auto expected = play(general, seed, false);
    CHECK(play(windows.reduce<Event>(in_order, at_window_start), seed, true) == expected);
    CHECK(play(general, seed, true) == expected);
  }
}

TEST_CASE("shared slices do not change the answer of a commutative function") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto windows = keyed_events().window(some_windows(random)).side_output_late_data(late_events);
    CHECK(play(windows.reduce<Event>(commutative(add_values), at_window_start), seed, true) ==
          play(windows.reduce<Event>(add_values, at_window_start), seed, false));
  }
}

TEST_CASE("sessions give the same answer across restores") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const auto sessions = keyed_events()
                              .window(EventTimeSessionWindows::with_gap(Duration(1 + seed % 9)))
                              .allowed_lateness(Duration(seed % 4 * 3))
                              .side_output_late_data(late_events)
                              .reduce<Event>(add_values, at_window_start);
    CHECK(play(sessions, seed, true) == play(sessions, seed, false));
  }
}

TEST_CASE("a window of many keys fires in batches, each key once") {
  Events events;
  for (Number key = 0; key < 6000; ++key) events.push_back({std::to_string(key), key, key % 10});
  const auto check = [&](const DataStream<Event>& windows) {
    Driver driver(windows);
    std::size_t fired = 0;
    for (const BatchPtr& batch : driver.send(events).watermark(100).harness().take()) {
      CHECK(batch->size() <= 2048);
      fired += batch->size();
    }
    CHECK(fired == events.size());
  };
  check(keyed_events().window(TumblingEventTimeWindows::of(10ms)).reduce<Event>(add_values, at_window_start));
  check(keyed_events().window(EventTimeSessionWindows::with_gap(10ms)).reduce<Event>(add_values, at_window_start));
}

TEST_CASE("a window that is busy in one subtask and quiet in another is merged by a rescale") {
  const auto sums =
      keyed_events().window(TumblingEventTimeWindows::of(10ms)).reduce<Event>(add_values, at_window_start);
  std::vector<SubtaskState> states;
  Events events;
  for (int subtask = 0; subtask < 2; ++subtask) {
    std::string key = "k";
    while (subtask_of_key_group(key_group_of(key_hash_code(key), 128), 2, 128) != subtask) key += "k";
    Driver driver(sums, {.subtask = subtask, .parallelism = 2});
    states.push_back(
        driver.send(Events(subtask == 0 ? 500 : 2, events.emplace_back(Event{key, 1}))).harness().checkpoint());
  }
  Driver merged(sums, {.restored = redistribute(states, 1, 128).front()});
  CHECK(sorted(merged.send(events).finish().take()) == sorted(Events{{events[0].key, 501}, {events[1].key, 3}}));
}

TEST_CASE("windows of one record each take little memory") {
  Events events;
  for (Number window = 0; window < 5000; ++window) events.push_back({"a", 1, 10 * window});
  Driver driver(keyed_events().window(TumblingEventTimeWindows::of(10ms)).reduce<Event>(add_values, at_window_start));
  std::size_t tables = 0;
  for (const KeyedStateSnapshot& state : driver.send(events).harness().checkpoint().keyed)
    tables += state.tables.size();
  CHECK(tables <= 2);
  CHECK(driver.finish().take() == events);
}

TEST_CASE("aggregate, fold and apply see sessions that a record has bridged") {
  const auto sessions = keyed_events().window(EventTimeSessionWindows::with_gap(10ms));
  const Events events{{"a", 1, 0}, {"a", 2, 20}, {"a", 3, 10}, {"a", 4, 41}};
  CHECK(Driver(sessions.aggregate(CountRecords{})).send(events).finish().take() == Numbers{3, 1});
  const auto folded = sessions.fold(Number{100}, [](Number total, const Event& next) { return total + next.value; });
  CHECK(Driver(folded).send(events).finish().take() == Numbers{106, 104});
  const auto applied = sessions.apply<Event>(
      [](const std::string& key, TimeWindow window, std::span<const Event> records, Collector<Event>& out) {
        out.collect({key, std::ssize(records), window.end});
      });
  CHECK(Driver(applied).send(events).finish().take() == Events{{"a", 3, 30}, {"a", 1, 51}});
}

TEST_CASE("a session's gap may depend on the record") {
  const auto gap_of = [](const Event& event) { return Duration(event.value); };
  Driver driver(keyed_events().window(EventTimeSessionWindows::with_dynamic_gap(gap_of)).aggregate(CountRecords{}));
  CHECK(driver.send({{"a", 100, 0}, {"a", 1, 90}, {"a", 1, 101}}).watermark(200).take() == Numbers{2, 1});
  CHECK_REFUSED(&driver.send({{"a", 0, 300}}), "gap must be at least 1 ms");
}

TEST_CASE("processing-time windows follow the clock, and the end of the input fires those that are open") {
  Driver tumbling(keyed_events().window(TumblingProcessingTimeWindows::of(100ms)).aggregate(CountRecords{}));
  CHECK(tumbling.send({{"a"}}).wait(99ms).send({{"a"}}).watermark(500).take().empty());
  CHECK(tumbling.restart().wait(1ms).take() == Numbers{2});
  CHECK(tumbling.send({{"a"}}).finish().take() == Numbers{1});

  Driver sliding(keyed_events().window(SlidingProcessingTimeWindows::of(100ms, 50ms)).aggregate(CountRecords{}));
  CHECK(sliding.send({{"a"}}).wait(50ms).send({{"a"}}).wait(100ms).take() == Numbers{1, 2, 1});

  Driver sessions(keyed_events().window(ProcessingTimeSessionWindows::with_gap(100ms)).aggregate(CountRecords{}));
  CHECK(sessions.send({{"a"}}).wait(99ms).send({{"a"}}).wait(99ms).take().empty());
  CHECK(sessions.restart().wait(1ms).take() == Numbers{2});
  CHECK(sessions.send({{"a"}}).finish().take() == Numbers{1});
}

TEST_CASE("count windows keep nothing between windows, and slide over the last records") {
  Driver tumbling(keyed_events().count_window(2).aggregate(CountRecords{}));
  CHECK(tumbling.send({{"a"}, {"b"}, {"a"}, {"b"}, {"a"}, {"a"}}).take() == Numbers{2, 2, 2});
  CHECK(tumbling.holds_nothing());

  Driver sliding(keyed_events().count_window(3, 2).fold(
      Number{}, [](Number digits, const Event& next) { return digits * 10 + next.value; }));
  for (Number digit = 1; digit <= 9; ++digit) sliding.send({{"a", digit}});
  CHECK(sliding.finish().take() == Numbers{12, 234, 456, 678});
}

TEST_CASE("count windows ignore even the last watermark") {
  Driver driver(keyed_events().count_window(3).aggregate(CountRecords{}));
  CHECK(driver.send({{"a"}, {"a"}}).watermark(max_timestamp).send({{"a"}, {"a"}}).finish().take() == Numbers{3});
}

TEST_CASE("a processing-time trigger fires an event-time window early, which may show only its last records") {
  Driver driver(keyed_events()
                    .window(TumblingEventTimeWindows::of(1s))
                    .trigger(ContinuousProcessingTimeTrigger::of(100ms))
                    .keep_last(2)
                    .sum(&Event::value));
  CHECK(driver.send({{"a", 1}, {"a", 2}, {"a", 4}}).wait(101ms).take() == Events{{"a", 6}});
  CHECK(driver.restart().send({{"a", 8}}).watermark(999).wait(1s).take() == Events{{"a", 12}});
  CHECK(driver.holds_nothing());
}

TEST_CASE("a continuous trigger fires early, and at the end") {
  Driver driver(keyed_events()
                    .window(TumblingEventTimeWindows::of(100ms))
                    .trigger(ContinuousEventTimeTrigger::of(40ms))
                    .aggregate(CountRecords{}));
  CHECK(driver.send({{"a", 0, 5}}).watermark(40).take() == Numbers{1});
  CHECK(driver.restart().send({{"a", 0, 50}}).watermark(79).take().empty());
  CHECK(driver.watermark(500).take() == Numbers{2, 2});
}

TEST_CASE("triggers and assigners may be the user's own") {
  Driver quiet(keyed_events().window(GlobalWindows::create()).trigger(QuietTrigger{}).aggregate(CountRecords{}));
  CHECK(quiet.send({{"a"}, {"b"}}).wait(40ms).send({{"a"}}).wait(40ms).take() == Numbers{1});
  CHECK(quiet.wait(40ms).take() == Numbers{2});
  CHECK(quiet.holds_nothing());

  Driver octaves(keyed_events().window(Octaves{}).aggregate(CountRecords{}));
  CHECK(octaves.send({{"a", 0, 7}, {"a", 0, 1}, {"a", 0, 4}, {"a", 0, 8}}).watermark(7).take() == Numbers{1, 2});
}

TEST_CASE("dropped late records are counted in the job's result") {
  struct AtEachRecord {
    static void on_event(const Event& /*event*/, Timestamp time, WatermarkOutput& out) { out.emit_watermark(time); }
  };
  Environment env = with_parallelism(2);
  const auto counts =
      env.from_elements<Event>({{"a", 0, 1}, {"b", 0, 25}, {"a", 0, 2}, {"b", 0, 3}})
          .assign_timestamps_and_watermarks(
              WatermarkStrategy<Event>::for_generator(AtEachRecord{}).with_timestamp_assigner(&Event::time))
          .key_by(&Event::key)
          .window(TumblingEventTimeWindows::of(10ms))
          .aggregate(CountRecords{})
          .collect();
  CHECK(env.execute().late_records == 2);
  CHECK(counts.values() == Numbers{1, 1});
}

TEST_CASE("impossible windows and timestamps are refused") {
  CHECK_REFUSED(TumblingEventTimeWindows::of(0ms), "size must be");
  CHECK_REFUSED(TumblingEventTimeWindows::of(10ms, 10ms), "offset");
  CHECK_REFUSED(SlidingEventTimeWindows::of(24h, 1ms), "longer slide");
  CHECK_REFUSED(keyed_events().count_window(0), "at least 1");
  const auto counts = keyed_events().window(TumblingEventTimeWindows::of(10ms)).aggregate(CountRecords{});
  CHECK_REFUSED(&Driver(counts).send({{"a", 0, min_timestamp}}), "without a timestamp");
  CHECK_REFUSED(&Driver(counts).send({{"a", 0, max_timestamp}}), "too far from the epoch");

  const SubtaskState saved = Driver(counts).send({{"a"}}).harness().checkpoint();
  const auto longer = keyed_events().window(TumblingEventTimeWindows::of(20ms)).aggregate(CountRecords{});
  CHECK_REFUSED(Driver(longer, {.restored = saved}).take(), "windows of 10 ms");
}

}  // namespace weir::testing
