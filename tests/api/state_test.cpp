#include <functional>
#include <map>

#include "tests/api/api_support.hpp"

namespace weir::testing {
namespace {

struct Mean {
  using Sums = std::pair<Number, Number>;
  static Sums create_accumulator() { return {}; }
  static void add(Sums& sums, Number value) { sums = {sums.first + value, sums.second + 1}; }
  static Number get_result(const Sums& sums) { return sums.first / sums.second; }
};

/// Puts a positive value in every kind of state, clears them for a negative one, and reports what they hold.
struct EveryState {
  TimeToLive ttl;
  ValueState<Number> last;
  ListState<Number> all;
  MapState<Number, Number> counts;
  ReducingState<Number> sum;
  AggregatingState<Number, Mean::Sums, Number> mean;

  void open(RuntimeContext& context) {
    last = context.value_state<Number>("last", ttl);
    all = context.list_state<Number>("all", ttl);
    counts = context.map_state<Number, Number>("counts", ttl);
    sum = context.reducing_state<Number>("sum", std::plus<>{}, ttl);
    mean = context.aggregating_state<Number>("mean", Mean{}, ttl);
  }

  std::string operator()(const Event& event) const {
    if (event.value > 0) put(event.value);
    if (event.value < 0) clear();
    TextBuffer text;
    const std::map<Number, Number> ordered(counts.entries().begin(), counts.entries().end());
    Line(text) << last.value() << ' ' << Numbers(all.get().begin(), all.get().end()) << ' ' << ordered << ' '
               << sum.get() << ' ' << mean.get();
    return std::string(text.view());
  }

  void put(Number value) const {
    last.update(value);
    all.add(value);
    counts.put(value, counts.get(value).value_or(0) + 1);
    sum.add(value);
    mean.add(value);
  }
  void clear() const {
    last.clear();
    all.clear();
    counts.clear();
    sum.clear();
    mean.clear();
  }
};

const Texts no_state{"null [] [] null null"};

/// A value is a timer to set, or negated, to delete.
struct Alarms {
  TimeDomain domain = TimeDomain::event_time;

  void operator()(const Event& event, KeyedContext<std::string, Event>& context) const {
    if (domain == TimeDomain::event_time) {
      event.value > 0 ? context.register_event_time_timer(event.value) : context.delete_event_time_timer(-event.value);
    } else {
      event.value > 0 ? context.register_processing_time_timer(event.value)
                      : context.delete_processing_time_timer(-event.value);
    }
  }
  void on_timer(Timestamp time, KeyedContext<std::string, Event>& context) const {
    CHECK(context.time_domain() == domain);
    context.collect({context.key(), time, context.timestamp()});
    if (context.key() == "again" && time < 3) context.register_event_time_timer(time + 1);
  }
};

/// Passes the events that reach their key's threshold, which the second input sets.
struct Thresholds {
  BroadcastState<std::string, Number> least;
  ValueState<Number> passed;

  void open(RuntimeContext& context) {
    least = context.broadcast_state<std::string, Number>("least");
    passed = context.value_state<Number>("passed");
  }
  void process_first(const Event& event, KeyedContext<std::string, Number>& context) const {
    if (event.key == "meddler") least.clear();
    const Number* threshold = least.get(event.key);
    if (threshold != nullptr && event.value >= *threshold) context.collect(++passed.edit());
  }
  void process_second(const Event& rule, ProcessContext<Number>& /*context*/) const {
    if (rule.key == "meddler") passed.clear();
    least.put(rule.key, rule.value);
  }
};

struct SharedBalance {
  ValueState<Number> balance;

  void open(RuntimeContext& context) { balance = context.value_state<Number>("balance"); }
  void process_first(const Event& in, Collector<Number>& out) const { out.collect(balance.edit() += in.value); }
  void process_second(const Event& spent, Collector<Number>& out) const { out.collect(balance.edit() -= spent.value); }
};

struct Remembering {
  Numbers* own = nullptr;
  Numbers* shared = nullptr;

  void open(RuntimeContext& context) {
    own = &context.operator_state<Number>("own");
    shared = &context.union_state<Number>("shared");
  }
  Numbers operator()(const Event& event) const {
    own->push_back(event.value);
    shared->push_back(event.value);
    return {std::ssize(*own), std::ssize(*shared)};
  }
};

}  // namespace

TEST_CASE("each kind of keyed state belongs to its key and survives a restore") {
  Driver driver(keyed_events().map(EveryState{}));
  CHECK(driver.send({{"a", 2}, {"b", 7}, {"a", 8}}).take() ==
        Texts{"2 [2] [(2,1)] 2 2", "7 [7] [(7,1)] 7 7", "8 [2,8] [(2,1),(8,1)] 10 5"});
  CHECK(driver.restart().send({{"a", 2}}).take() == Texts{"2 [2,8,2] [(2,2),(8,1)] 12 4"});
  CHECK(driver.send({{"a", -1}}).take() == no_state);
  CHECK(driver.restart().send({{"a", 0}, {"b", 0}}).take() == Texts{no_state[0], "7 [7] [(7,1)] 7 7"});
}

TEST_CASE("state expires after its last write, and the items of lists and maps one by one") {
  Driver driver(keyed_events().map(EveryState{{100ms}}));
  std::ignore = driver.send({{"a", 1}}).wait(60ms).send({{"a", 3}}).take();
  CHECK(driver.wait(39ms).send({{"a", 0}}).take() == Texts{"3 [1,3] [(1,1),(3,1)] 4 2"});
  CHECK(driver.restart().wait(1ms).send({{"a", 0}}).take() == Texts{"3 [3] [(3,1)] 4 2"});
  CHECK(driver.wait(60ms).send({{"a", 0}}).take() == no_state);
}

TEST_CASE("reading can keep state alive, and an idle subtask frees what has expired") {
  Driver driver(keyed_events().map(EveryState{{100ms, true}}));
  const Texts held = driver.send({{"a", 1}}).take();
  for (int read = 0; read < 3; ++read) CHECK(driver.wait(60ms).send({{"a", 0}}).take() == held);
  CHECK(driver.wait(2s).holds_nothing());
}

TEST_CASE("event-time timers fire in order, once for each key and time, unless they are deleted") {
  Driver driver(keyed_events().process<Event>(Alarms{}));
  driver.send({{"a", 500}, {"b", 20}, {"a", 30}, {"a", 30}, {"b", 40}, {"b", -40}, {"again", 1}});
  CHECK(driver.watermark(20).take() == Events{{"again", 1, 1}, {"again", 2, 2}, {"again", 3, 3}, {"b", 20, 20}});
  CHECK(driver.restart().watermark(499).take() == Events{{"a", 30, 30}});
  CHECK(driver.finish().take() == Events{{"a", 500, 500}});
}

TEST_CASE("a time-out that is postponed many times fires once") {
  Driver driver(keyed_events().process<Event>(Alarms{}));
  Events postponing;
  for (Number time = 1; time <= 3000; ++time) postponing.insert(postponing.end(), {{"a", -(time - 1)}, {"a", time}});
  CHECK(driver.send(postponing).finish().take() == Events{{"a", 3000, 3000}});
}

TEST_CASE("processing-time timers follow the clock, across a restore") {
  Driver driver(keyed_events().process<Event>(Alarms{TimeDomain::processing_time}));
  CHECK(driver.send({{"a", 100}, {"b", 300}, {"c", 50}, {"c", -50}}).wait(99ms).take().empty());
  CHECK(driver.wait(1ms).take() == Events{{"a", 100, min_timestamp}});
  CHECK(driver.restart().wait(200ms).take() == Events{{"b", 300, min_timestamp}});
}

TEST_CASE("state and timers follow their keys to another parallelism") {
  const auto stream = keyed_events().process<Event>(Alarms{});
  Events timers;
  for (Number key = 1; key <= 50; ++key) timers.push_back({"key" + std::to_string(key), key, key});
  const auto parts = redistribute(std::vector{Driver(stream).send(timers).harness().checkpoint()}, 3, 128);
  Events fired;
  for (int subtask = 0; subtask < 3; ++subtask) {
    for (const Event& event :
         Driver(stream, {.subtask = subtask, .parallelism = 3, .restored = parts[subtask]}).finish().take()) {
      CHECK(subtask_of_key_group(key_group_of(key_hash_code(event.key), 128), 3, 128) == subtask);
      fired.push_back(event);
    }
  }
  CHECK(sorted(fired) == sorted(timers));
}

TEST_CASE("broadcast state is set by one input and read by the other") {
  const auto rules = DataStream<Event>(keyed_events()).map(std::identity{}).broadcast();
  const auto stream = keyed_events().connect(rules).process<Number>(Thresholds{});
  Driver driver(stream, {.inputs = 2});
  CHECK(driver.send({{"a", 9}}).send({{"a", 5}}, 1).send({{"a", 4}, {"a", 5}, {"b", 5}}).take() == Numbers{1});
  CHECK(driver.restart().send({{"a", 6}}).take() == Numbers{2});
  CHECK_REFUSED(&Driver(stream, {.inputs = 2}).send({{"meddler"}}), "broadcast state can be changed only");
  CHECK_REFUSED(&Driver(stream, {.inputs = 2}).send({{"meddler"}}, 1), "no current key");
  CHECK_REFUSED(keyed_events().connect(rules.map(std::identity{})).process<Number>(Thresholds{}), "keyed or broadcast");
}

TEST_CASE("two keyed inputs share their key's state") {
  const DataStream<Event> events = keyed_events();
  Driver driver(events.connect(events).key_by(&Event::key, &Event::key).process<Number>(SharedBalance{}),
                {.inputs = 2});
  CHECK(driver.send({{"a", 10}}).send({{"a", 3}, {"b", 1}}, 1).take() == Numbers{10, 7, -1});
}

TEST_CASE("operator state is dealt out, or given whole to every subtask") {
  const auto stream = DataStream<Event>(keyed_events()).map(Remembering{});
  const auto parts = redistribute(
      std::vector{Driver(stream).send({{"", 1}, {"", 2}, {"", 3}, {"", 4}}).harness().checkpoint()}, 2, 128);
  Driver second(stream, {.subtask = 1, .parallelism = 2, .restored = parts[1]});
  CHECK(second.send({{"", 5}}).take().back() == Numbers{3, 5});
}

TEST_CASE("map_with_state gives a lambda a value for each key") {
  Driver driver(keyed_events().map_with_state<Number>([](const Event& /*event*/, Number& seen) { return ++seen; }));
  CHECK(driver.send({{"a"}, {"b"}, {"a"}}).take() == Numbers{1, 1, 2});
}

TEST_CASE("misused state is named") {
  CHECK_REFUSED(Driver(DataStream<Event>(keyed_events()).map(EveryState{})).take(), "'last' has no key here");
  const auto undeclared = [state = ValueState<Number>()](const Event& /*event*/) { return state.edit(); };
  CHECK_REFUSED(&Driver(keyed_events().map(undeclared)).send({{"a"}}), "before it was declared");
  const auto deaf = [](const Event& /*event*/, auto& context) { context.register_event_time_timer(1); };
  CHECK_REFUSED(&Driver(keyed_events().process<Number>(deaf)).send({{"a"}}), "on_timer");
}

}  // namespace weir::testing
