#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <weir/operators/typed/time_window.hpp>

namespace weir {

class OperatorState;

namespace detail {

/// The timers of a keyed function in one domain: at most one for each key and time. They are keyed state.
/// Keys are the bytes of an ErasedKey.
class TimerService {
 public:
  struct Due {
    std::string key;
    Timestamp time = 0;
  };

  TimerService(OperatorState& state, TimeDomain domain, const std::string& key_layout);
  TimerService(const TimerService&) = delete;
  TimerService& operator=(const TimerService&) = delete;
  ~TimerService();

  void add(std::string_view key, Timestamp time);
  void remove(std::string_view key, Timestamp time);
  /// Removes the earliest timer that is due.
  [[nodiscard]] std::optional<Due> pop_due(Timestamp now);
  /// No timer is due before this; max_timestamp if there is none.
  [[nodiscard]] Timestamp next_wake_up() const;

 private:
  struct Timers;
  std::unique_ptr<Timers> timers_;
};

}  // namespace detail
}  // namespace weir
