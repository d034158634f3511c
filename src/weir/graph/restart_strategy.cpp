#include <algorithm>
#include <cmath>

#include <weir/core/deadline.hpp>
#include <weir/core/errors.hpp>
#include <weir/graph/restart_strategy.hpp>

namespace weir {

RestartStrategy::RestartStrategy(const Configuration& options, bool checkpointing, std::uint64_t seed) : random_(seed) {
  std::string type = options.text("restart-strategy.type");
  std::erase(type, '-');  // Flink takes both fixed-delay and fixeddelay.
  if (type == "fixeddelay") {
    kind_ = Kind::fixed_delay;
    allowed_ = options.integer("restart-strategy.fixed-delay.attempts");
    delay_ = options.duration("restart-strategy.fixed-delay.delay");
  } else if (type == "failurerate") {
    kind_ = Kind::failure_rate;
    allowed_ = options.integer("restart-strategy.failure-rate.max-failures-per-interval");
    window_ = options.duration("restart-strategy.failure-rate.failure-rate-interval");
    delay_ = options.duration("restart-strategy.failure-rate.delay");
  } else if (type == "exponentialdelay" || (type.empty() && checkpointing)) {
    kind_ = Kind::exponential_delay;
    read_exponential_options(options);
  }
}

void RestartStrategy::read_exponential_options(const Configuration& options) {
  const std::string prefix = "restart-strategy.exponential-delay.";
  allowed_ = options.integer(prefix + "attempts-before-reset-backoff");
  delay_ = options.duration(prefix + "initial-backoff");
  max_delay_ = options.duration(prefix + "max-backoff");
  window_ = options.duration(prefix + "reset-backoff-threshold");
  multiplier_ = options.number(prefix + "backoff-multiplier");
  jitter_ = options.number(prefix + "jitter-factor");
  if (delay_ > max_delay_) throw ConfigError(prefix + "initial-backoff must not be longer than max-backoff.");
  if (!(multiplier_ >= 1)) throw ConfigError(prefix + "backoff-multiplier must be at least 1.");
  if (!(jitter_ >= 0 && jitter_ <= 1)) throw ConfigError(prefix + "jitter-factor must be between 0 and 1.");
}

std::optional<Duration> RestartStrategy::on_failure(Nanos now) {
  switch (kind_) {
    case Kind::fixed_delay:
      return ++failures_ <= allowed_ ? std::optional(delay_) : std::nullopt;
    case Kind::failure_rate:
      return within_rate(now);
    case Kind::exponential_delay:
      return back_off(now);
    default:
      return std::nullopt;
  }
}

std::optional<Duration> RestartStrategy::within_rate(Nanos now) {
  recent_failures_.push_back(now);
  while (std::chrono::floor<Duration>(now - recent_failures_.front()) > window_) recent_failures_.pop_front();
  return std::ssize(recent_failures_) <= allowed_ ? std::optional(delay_) : std::nullopt;
}

std::optional<Duration> RestartStrategy::back_off(Nanos now) {
  if (std::chrono::floor<Duration>(now - last_restart_) >= window_) failures_ = 0;
  if (++failures_ > allowed_) return std::nullopt;

  const auto least = static_cast<double>(delay_.count());
  const auto most = static_cast<double>(max_delay_.count());
  const double growth = std::min(std::pow(multiplier_, static_cast<double>(failures_ - 1)), most);
  const double jittered = std::min(least * growth, most) * (1 + jitter_ * (2 * random_.fraction() - 1));
  const Duration delay(std::llround(std::clamp(jittered, least, most)));
  last_restart_ = now + capped_nanos(delay);
  return delay;
}

}  // namespace weir
