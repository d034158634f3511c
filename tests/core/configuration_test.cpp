#include <set>

#include <doctest/doctest.h>

#include <weir/core/configuration.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/units.hpp>

namespace weir {
namespace {

TEST_CASE("an unknown option suggests the nearest") {
  CHECK_THROWS_WITH_AS(Configuration().set("paralelism.default", "2"),
                       "unknown option 'paralelism.default'. Did you mean 'parallelism.default'?", ConfigError);
}

TEST_CASE("a value that does not fit its option is refused, with what would") {
  CHECK_THROWS_WITH(Configuration().set("parallelism.default", "0"), doctest::Contains("a whole number from 1"));
  CHECK_THROWS_WITH(Configuration().set("execution.checkpointing.interval", "soon"), doctest::Contains("'10 s'"));
  CHECK_THROWS_WITH(Configuration().set("execution.runtime-mode", "fast"), doctest::Contains("streaming|batch"));
  CHECK_THROWS_WITH(Configuration().set("state.backend.type", "rocksdb"), doctest::Contains("state lives in memory"));
}

TEST_CASE("options keep Flink's older names, and those of the JVM are accepted") {
  Configuration options;
  options.set("state.checkpoints.dir", "/c").set("jobmanager.memory.heap.size", "1g");
  options.set_assignment("execution.runtime-mode=BATCH");
  CHECK(options.text("execution.checkpointing.dir") == "/c");
  CHECK(options.text("execution.runtime-mode") == "batch");
}

TEST_CASE("each option is listed once, and its default is a value that it takes") {
  std::set<std::string_view> keys;
  for (const OptionSpec& option : known_options()) {
    INFO(std::string(option.key));
    CHECK(keys.insert(option.key).second);
    if (!option.default_value.empty()) CHECK_NOTHROW(Configuration().set(option.key, option.default_value));
  }
}

TEST_CASE("durations and sizes are spelled as in Flink") {
  CHECK(parse_duration("250") == Duration(250));
  CHECK(parse_duration(" 2 MIN ") == Duration(120'000));
  CHECK(parse_duration("1d") == Duration(86'400'000));
  CHECK(parse_memory_size("64mb") == 64 << 20);
  for (const char* bad : {"", "s", "-1 s", "1.5 s", "1 2 s", "3 fortnights", "9223372036854775807 d"}) {
    CHECK_FALSE(parse_duration(bad).has_value());
  }
}

}  // namespace
}  // namespace weir
