#pragma once

#include <optional>

#include <weir/operators/operator.hpp>
#include <weir/sql/runtime/aggregates/window_clock.hpp>
#include <weir/sql/runtime/aggregates/window_spec.hpp>

namespace weir {

/// An operator whose windows are closed by watermarks, by the clock or by the end of input, as its WindowSpec says.
/// The end of input closes windows of processing time too, since their rows would otherwise be lost.
class WindowOperator : public Operator {
 public:
  explicit WindowOperator(const WindowSpec& window) : window_(window), clock_(window.time_zone) {}

  Work on_watermark(Timestamp watermark) final {
    if (window_.progress != TimeProgress::watermarks) return {};
    return close_until(clock_.closed_until(watermark), Pause::safe_point);
  }

  Work on_timer(Timestamp now) final {
    co_await close_until(clock_.closed_until(now - 1), Pause::output);
    set_timer();
  }

  Work finish() final { return close_until(max_timestamp, Pause::output); }

 protected:
  /// Emits and forgets the windows that end by `limit`, taking `pause` where its state is in order.
  virtual Work close_until(Timestamp limit, Pause pause) = 0;
  /// No window ends sooner. Nothing if there are none.
  [[nodiscard]] virtual std::optional<Timestamp> next_window_end() const = 0;

  /// Call after restoring or adding windows.
  void set_timer() {
    if (window_.progress != TimeProgress::clock) return;
    if (const auto end = next_window_end()) context().wake_at(clock_.closing_time(*end) + 1);
  }

  WindowSpec window_;
  WindowClock clock_;
};

}  // namespace weir
