// A job that fails half-way, resumes from its last checkpoint, and still adds every number exactly once.

#include <chrono>
#include <cstdint>
#include <stdexcept>

#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {
namespace {

/// Slow enough for checkpoints to be taken on the way, and fails on its first attempt.
struct FailOnce {
  std::int64_t fail_at = 0;

  void operator()(std::int64_t number, ProcessContext<std::int64_t>& context) const {
    if (number % 100 == 0) context.runtime().clock().sleep_for(std::chrono::milliseconds(2));
    if (number == fail_at && context.runtime().subtask().attempt == 0) throw std::runtime_error("a planned failure");
    context.collect(number);
  }
};

}  // namespace

void recovery(Environment& env, const Arguments& arguments) {
  const std::int64_t count = arguments.integer("count", 1, 1'000'000'000);
  if (!env.configuration().contains("execution.checkpointing.interval")) {
    env.enable_checkpointing(std::chrono::milliseconds(20));
  }
  if (!env.configuration().contains("restart-strategy.type")) {
    env.set("restart-strategy.type", "fixed-delay").set("restart-strategy.fixed-delay.delay", "100 ms");
  }

  env.from_sequence(1, count)
      .process<std::int64_t>(FailOnce{.fail_at = (count + 1) / 2})
      .name("Fail once")
      .on_own_thread()
      .window_all(GlobalWindows::create())
      .trigger(WindowEndTrigger{})
      .sum()
      .print([count](std::int64_t sum, Line& line) {
        line << "the sum of 1 to " << count << " is " << sum
             << (sum == count * (count + 1) / 2 ? ": right" : ": wrong");
      })
      .set_parallelism(1);
}

}  // namespace weir::examples
