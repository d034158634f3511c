#pragma once

#include <chrono>

#include <weir/core/time.hpp>

/// Each measure prints its own figures.
namespace weir::bench {

void measure_state();
void measure_backpressure();
void measure_latency();
void measure_idle();
void measure_keys();

inline double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }
inline double to_millis(Nanos time) { return 1000 * to_seconds(time); }

template <class Action>
double seconds_of(Action&& action) {
  const Nanos began = system_clock().elapsed();
  action();
  return to_seconds(system_clock().elapsed() - began);
}

}  // namespace weir::bench
