#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace weir {

/// Runs blocking work away from the actors, in no particular order. Any thread may post. Work must not throw.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual void post(std::function<void()> work) = 0;
};

/// Starts threads as they are needed, up to `max_threads`, and ends those that have had no work for `idle_limit`. Its
/// destructor waits for all that was posted.
[[nodiscard]] std::unique_ptr<Executor> make_thread_pool(
    int max_threads, std::chrono::nanoseconds idle_limit = std::chrono::seconds(30));

}  // namespace weir
