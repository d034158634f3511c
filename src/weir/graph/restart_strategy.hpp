#pragma once

#include <deque>
#include <optional>

#include <weir/core/configuration.hpp>
#include <weir/core/random.hpp>
#include <weir/core/time.hpp>

namespace weir {

/// Decides whether a job restarts after a failure, and how soon, from the `restart-strategy.*` options.
/// Failures that join a restart already under way are not shown to it, so one outage counts once.
class RestartStrategy {
 public:
  /// With no type set, a job that takes checkpoints restarts with exponential delay, and others do not restart.
  /// Throws ConfigError if the options contradict each other.
  RestartStrategy(const Configuration& options, bool checkpointing, std::uint64_t seed);

  /// The delay before the restart, or nothing if the job must fail.
  [[nodiscard]] std::optional<Duration> on_failure(Nanos now);

 private:
  enum class Kind { none, fixed_delay, failure_rate, exponential_delay };

  void read_exponential_options(const Configuration& options);
  std::optional<Duration> within_rate(Nanos now);
  std::optional<Duration> back_off(Nanos now);

  Kind kind_ = Kind::none;
  std::int64_t allowed_ = 0;  ///< Restarts in all, in one window, or before the back-off is reset.
  Duration delay_{};
  Duration max_delay_{};
  Duration window_{};
  double multiplier_ = 1;
  double jitter_ = 0;
  Random random_;

  std::int64_t failures_ = 0;
  std::deque<Nanos> recent_failures_;
  Nanos last_restart_{};
};

}  // namespace weir
