#include <doctest/doctest.h>

#include <weir/core/errors.hpp>
#include <weir/graph/restart_strategy.hpp>
#include <weir/graph/states.hpp>

namespace weir {
namespace {

using std::chrono::seconds;

RestartStrategy strategy_of(const std::string& type, std::initializer_list<std::string> settings) {
  Configuration options;
  options.set("restart-strategy.type", type);
  const std::string prefix = "restart-strategy." + type + ".";
  for (const std::string& setting : settings) options.set_assignment(prefix + setting);
  return {options, false, 1};
}

TEST_CASE("by default a job restarts only if it takes checkpoints") {
  CHECK_FALSE(RestartStrategy({}, false, 1).on_failure({}));
  CHECK(RestartStrategy({}, true, 1).on_failure({}));
}

TEST_CASE("a fixed delay gives up after its attempts") {
  auto strategy = strategy_of("fixed-delay", {"attempts=2", "delay=3 s"});
  CHECK(strategy.on_failure({}) == seconds(3));
  CHECK(strategy.on_failure(seconds(9000)) == seconds(3));
  CHECK_FALSE(strategy.on_failure(seconds(90000)));
}

TEST_CASE("a failure rate forgets failures that have left its interval") {
  auto strategy = strategy_of("failure-rate", {"max-failures-per-interval=2", "failure-rate-interval=10 s"});
  CHECK(strategy.on_failure(seconds(0)));
  CHECK(strategy.on_failure(seconds(5)));
  CHECK(strategy.on_failure(seconds(11)));
  CHECK_FALSE(strategy.on_failure(seconds(12)));
}

TEST_CASE("an exponential delay grows to its limit, and starts again after a quiet spell") {
  auto strategy = strategy_of("exponential-delay", {"backoff-multiplier=2", "max-backoff=5 s", "jitter-factor=0",
                                                    "reset-backoff-threshold=1 min"});
  for (int expected : {1, 2, 4, 5, 5}) CHECK(strategy.on_failure({}) == seconds(expected));
  CHECK(strategy.on_failure(seconds(65)) == seconds(1));
}

TEST_CASE("an exponential delay stays within its bounds however many failures there are") {
  auto strategy = strategy_of("exponential-delay", {"jitter-factor=1"});
  for (int failure = 0; failure < 3000; ++failure) {
    const Duration delay = strategy.on_failure({}).value();
    REQUIRE((delay >= seconds(1) && delay <= seconds(60)));
  }
}

TEST_CASE("contradictory back-off options are refused") {
  CHECK_THROWS_AS(strategy_of("exponential-delay", {"initial-backoff=2 min"}), ConfigError);
  CHECK_THROWS_AS(strategy_of("exponential-delay", {"jitter-factor=1.5"}), ConfigError);
}

TEST_CASE("a job that has ended stays ended, and a task never goes back") {
  CHECK_FALSE(may_switch(JobState::finished, JobState::restarting));
  CHECK_FALSE(may_switch(JobState::failed, JobState::suspended));
  CHECK_FALSE(may_switch(JobState::running, JobState::failed));
  CHECK(may_switch(TaskState::deploying, TaskState::finished));
  CHECK_FALSE(may_switch(TaskState::running, TaskState::initializing));
  CHECK_FALSE(may_switch(TaskState::canceling, TaskState::failed));
}

}  // namespace
}  // namespace weir
