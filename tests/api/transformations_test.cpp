#include <atomic>
#include <map>

#include <weir/core/random.hpp>

#include "tests/api/api_support.hpp"
#include "tests/support/temporary_folder.hpp"

namespace weir::testing {
namespace {

/// Which subtask each number reached.
std::map<Number, int> destinations(Environment& env, const DataStream<Number>& numbers) {
  using Arrival = std::pair<Number, int>;
  const auto arrivals = results_of(env, numbers.process<Arrival>([](Number number, ProcessContext<Arrival>& context) {
    context.collect({number, context.runtime().subtask().index});
  }));
  return {arrivals.begin(), arrivals.end()};
}

struct Translating {
  std::atomic<int>* closed;
  std::string prefix;
  std::int64_t* translated = nullptr;

  void open(RuntimeContext& context) {
    prefix = context.read_cached_file("prefix");
    translated = &context.counter("translated");
  }
  std::string operator()(Number number) const {
    ++*translated;
    return prefix + std::to_string(number);
  }
  void close() const { ++*closed; }
};

struct Celsius {
  double degrees = 0;
  friend std::ostream& operator<<(std::ostream& out, Celsius value) { return out << value.degrees << " C"; }
};

}  // namespace

TEST_CASE("map, filter and flat_map keep the order of records") {
  Environment env = with_parallelism(1);
  const auto words = env.from_elements<std::string>({" a  bb\t", "", "ccc\v\xC3\xA9\r\n"})
                         .flat_map<std::string>([](const std::string& line, Collector<std::string>& out) {
                           for (const std::string_view word : split_words(line)) out.emplace(word);
                         })
                         .filter([](const std::string& word) { return word != "bb"; })
                         .map([](std::string word) { return std::move(word) + "!"; });
  CHECK(results_of(env, words) == Texts{"a!", "ccc!", "\xC3\xA9!"});
}

TEST_CASE("words of any length and bytes are split at white space alone, and hashed as Java would") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    Texts words(random.below(5));
    std::string text;
    for (std::string& word : words) {
      for (auto left = random.between(1, 20); left > 0; --left)
        word += "az!~\x01\x1F\x7F\xFF"[random.below(8 - round % 2)];
      text += word + " \t\n\v\f\r"[random.below(6)];
    }
    text.resize(text.size() - (text.empty() ? 0 : random.below(2)));
    Texts found;
    for (const std::string_view word : split_words(text)) {
      std::uint32_t code = 0;
      for (const unsigned char byte : found.emplace_back(word)) code = 31 * code + byte;
      CHECK(java_hash_code(word) == static_cast<std::int32_t>(code));
    }
    CHECK(found == words);
  }
}

TEST_CASE("a record that is never stored need not be a plain struct") {
  struct Tagged : Event {
    std::shared_ptr<int> tag;
  };
  Environment env = with_parallelism(2);
  const auto tags = env.from_elements<Tagged>({{{"a"}, std::make_shared<int>(7)}})
                        .key_by([](const Tagged& tagged) { return tagged.key; })
                        .map([](const Tagged& tagged) { return *tagged.tag; });
  CHECK(results_of(env, tags) == std::vector{7});
}

TEST_CASE("a stream may hold booleans") {
  Environment env = with_parallelism(1);
  const auto flipped = env.from_sequence(1, 3)
                           .map([](Number n) { return n == 2; })
                           .filter([](bool flag) { return !flag; })
                           .map([](bool flag) { return flag ? 1 : 0; });
  CHECK(results_of(env, flipped) == std::vector{0, 0});
}

TEST_CASE("a flat_map that multiplies its input loses nothing across its pauses") {
  Environment env = with_parallelism(2);
  const auto copies = env.from_sequence(1, 40).flat_map<Number>([](Number number, Collector<Number>& out) {
    for (int copy = 0; copy < 700; ++copy) out.collect(number);
  });
  const auto total = copies.window_all(GlobalWindows::create()).trigger(WindowEndTrigger{}).sum();
  CHECK(results_of(env, total) == Numbers{700 * 820});
}

TEST_CASE("reduce emits a running total, and in batch mode only the last") {
  const Events input{{"a", 1, 10}, {"b", 5, 11}, {"a", 2, 12}};
  const auto totals = [&](RuntimeMode mode) {
    Environment env = with_parallelism(1);
    env.set_runtime_mode(mode);
    return results_of(env, env.from_collection(input).key_by(&Event::key).sum(&Event::value));
  };
  CHECK(totals(RuntimeMode::streaming) == Events{{"a", 1, 10}, {"b", 5, 11}, {"a", 3, 10}});
  CHECK(sorted(totals(RuntimeMode::batch)) == Events{{"a", 3, 10}, {"b", 5, 11}});
}

TEST_CASE("min and max change one field, and min_by and max_by take the first such record") {
  const Events input{{"a", 5, 1}, {"a", 2, 2}, {"a", 2, 3}, {"a", 9, 4}};
  CHECK(Driver(keyed_events().min(&Event::value)).send(input).take().back() == Event{"a", 2, 1});
  CHECK(Driver(keyed_events().max(field<1>)).send(input).take().back() == Event{"a", 9, 1});
  CHECK(Driver(keyed_events().min_by(&Event::value)).send(input).take().back() == Event{"a", 2, 2});
  CHECK(Driver(keyed_events().max_by(&Event::value)).send(input).take().back() == Event{"a", 9, 4});
}

TEST_CASE("a sum that overflows fails for good") {
  Driver sums(keyed_events().sum(&Event::value));
  CHECK_THROWS_AS(sums.send({{"a", INT64_MAX}, {"a", 1}}), PermanentError);
}

TEST_CASE("a key may be a plain struct, or a view into the record") {
  struct Key {
    std::string name;
    bool odd = false;
  };
  Environment env = with_parallelism(3);
  env.set_runtime_mode(RuntimeMode::batch);
  const auto totals = env.from_elements<Event>({{"ab", 1}, {"ab", 2}, {"ab", 3}, {"ac", 5}})
                          .key_by([](const Event& event) {
                            return Key{event.key, event.value % 2 == 1};
                          })
                          .reduce([](const Event& a, const Event& b) {
                            return Event{a.key, a.value + b.value};
                          });
  const auto by_initial = totals.key_by([](const Event& event) { return std::string_view(event.key).substr(0, 1); })
                              .sum(&Event::value)
                              .map(&Event::value)
                              .collect();
  CHECK(sorted(results_of(env, totals)) == Events{{"ab", 2}, {"ab", 4}, {"ac", 5}});
  CHECK(by_initial.values() == Numbers{11});
}

TEST_CASE("a side output and a union carry records with their timestamps") {
  const OutputTag<Number> odd{"odd"};
  Environment env = with_parallelism(2);
  const auto even = env.from_elements<Event>({{"a", 1, 10}, {"a", 2, 20}, {"a", 3, 30}})
                        .assign_timestamps_and_watermarks(event_times())
                        .process<Number>([&](const Event& event, ProcessContext<Number>& context) {
                          event.value % 2 == 0 ? context.collect(event.value) : context.output(odd, -event.value);
                        });
  const auto stamped = even.union_with(even.get_side_output(odd), even).process<Number>([](Number n, auto& context) {
    context.collect(n * context.timestamp());
  });
  CHECK(sorted(results_of(env, stamped)) == Numbers{-90, -10, 40, 40});
}

TEST_CASE("two tags with one name and different types are an error") {
  Environment env = with_parallelism(1);
  const auto main = env.from_sequence(1, 1).process<Number>(
      [](Number number, ProcessContext<Number>& context) { context.output(OutputTag<Number>{"side"}, number); });
  main.get_side_output(OutputTag<std::string>{"side"}).print();
  CHECK_REFUSED(env.execute(), "same name and different types");
}

TEST_CASE("connected streams each have their own function") {
  Environment env = with_parallelism(2);
  const auto both = env.from_sequence(1, 2).connect(env.from_elements<std::string>({"abc"}));
  const auto doubled = both.flat_map<Number>([](Number n, Collector<Number>& out) { out.collect(2 * n); },
                                             [](const std::string& /*text*/, Collector<Number>& /*out*/) {})
                           .collect();
  const auto sizes = both.map([](Number n) { return -n; }, [](const std::string& text) { return std::ssize(text); });
  CHECK(sorted(results_of(env, sizes)) == Numbers{-2, -1, 3});
  CHECK(sorted(doubled.values()) == Numbers{2, 4});
}

TEST_CASE("a function is opened and closed in each subtask, counts, and reads a registered file") {
  const TemporaryFolder folder;
  local_file_system().write_file(folder / "prefix.txt", "n");
  std::atomic<int> closed = 0;
  Environment env = with_parallelism(2);
  env.register_cached_file(folder / "prefix.txt", "prefix");
  const auto texts = env.from_sequence(1, 3).map(Translating{&closed}).collect();
  CHECK(env.execute().counters.at("translated") == 3);
  CHECK(sorted(texts.values()) == Texts{"n1", "n2", "n3"});
  CHECK(closed == 2);

  env.register_cached_file(folder / "missing", "other");
  env.from_sequence(1, 3).print();
  CHECK_REFUSED(env.execute(), "does not exist");
}

TEST_CASE("partitioners send records where they say") {
  Environment env = with_parallelism(3);
  using Places = std::map<Number, int>;
  const auto numbers = [&] { return env.from_sequence(1, 6); };
  CHECK(destinations(env, numbers().forward()) == Places{{1, 0}, {2, 0}, {3, 1}, {4, 1}, {5, 2}, {6, 2}});
  CHECK(destinations(env, numbers().global()) == Places{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 0}});
  CHECK(destinations(env, numbers().partition_custom(std::modulus<>{})) ==
        Places{{1, 1}, {2, 2}, {3, 0}, {4, 1}, {5, 2}, {6, 0}});
  CHECK(destinations(env, numbers().partition_by_range(std::identity{}, {6, 2})) ==
        Places{{1, 0}, {2, 1}, {3, 1}, {4, 1}, {5, 1}, {6, 2}});
  for (const auto& [key, subtask] : destinations(env, numbers().key_by(std::identity{}))) {
    CHECK(subtask == subtask_of_key_group(key_group_of(java_hash_code(key), 128), 3, 128));
  }
  CHECK(results_of(env, numbers().broadcast()).size() == 18);
  CHECK(sorted(results_of(env, numbers().shuffle())) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(sorted(results_of(env, numbers().rebalance(ResultType::pipelined))) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(sorted(results_of(env, numbers().set_parallelism(2).rescale())) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK_THROWS_AS(destinations(env, numbers().partition_custom([](Number n, int /*subtasks*/) { return n << 32; })),
                  PermanentError);
}

TEST_CASE("print writes plain structs, containers and streamable types") {
  struct Mixed {
    Event event;
    std::optional<double> share;
    std::vector<bool> flags;
    Celsius warmth;
  };
  Environment env = with_parallelism(1);
  const auto lines = env.capture_printed_lines();
  env.from_elements<Mixed>({{{"tea", 2, -1}, 0.25, {true, false}, {21.5}}, {}}).print();
  env.execute();
  CHECK(lines.values() == Texts{"((tea,2,-1),0.25,[true,false],21.5 C)", "((,0,0),null,[],0 C)"});
}

TEST_CASE("settings reach the job graph, and resources add up along a chain") {
  Environment env = with_parallelism(2);
  env.from_sequence(1, 2)
      .name("numbers")
      .co_location_group("together")
      .set_resources({0.5, 10}, {1, 20})
      .set_managed_memory_weight(2)
      .print()
      .name("out")
      .co_location_group("together")
      .set_resources({0.25, 1}, {2, 2})
      .set_managed_memory_weight(3);
  const JobGraph job = env.job_graph("named");
  REQUIRE(job.vertices.size() == 1);
  const JobVertex& vertex = job.vertices.front();
  CHECK(job.name == "named");
  CHECK(vertex.name == "Source: numbers -> Sink: out");
  CHECK(vertex.co_location_group == "together");
  CHECK(vertex.min_resources == Resources{0.75, 11});
  CHECK(vertex.preferred_resources == Resources{3, 22});
  CHECK(vertex.managed_memory_weight == 5);
}

TEST_CASE("a mistake in building a job is named at once") {
  Environment env;
  Environment other;
  const auto numbers = env.from_sequence(1, 2);
  CHECK_REFUSED(numbers.set_parallelism(0), "between 1 and 32768");
  CHECK_REFUSED(numbers.rebalance().name("x"), "name applies to an operator");
  CHECK_REFUSED(numbers.set_resources({2, 0}, {1, 0}), "minimum resources");
  CHECK_REFUSED(numbers.union_with(other.from_sequence(1, 2)), "two Environments");
  CHECK_REFUSED(env.from_elements({1}).set_parallelism(2), "single subtask");
  CHECK_REFUSED(env.from_sequence(2, 1), "is empty");
  CHECK_REFUSED(&env.set("paralelism.default", "2"), "parallelism.default");
  CHECK(results_of(env, numbers).size() == 2);
  CHECK_REFUSED(numbers.print(), "has been executed");
}

TEST_CASE("a key of references or views is kept as values") {
  Environment env;
  const auto events = env.from_collection(Events{});
  const auto tied = events.key_by([](const Event& event) { return std::tie(event.key, event.time); });
  const auto viewed = events.key_by([](const Event& event) { return std::pair(std::string_view(event.key), 1); });
  static_assert(std::is_same_v<decltype(tied)::Key, std::tuple<std::string, Timestamp>>);
  static_assert(std::is_same_v<decltype(viewed)::Key, std::pair<std::string, int>>);

  Driver driver(tied.sum(&Event::value));
  CHECK(driver.send({{"a", 1, 7}}).send({{"b", 2, 7}}).send({{"a", 4, 7}}).take().back() == Event{"a", 5, 7});
  CHECK(driver.restart().send({{"b", 8, 7}}).take() == Events{{"b", 10, 7}});
}

}  // namespace weir::testing
