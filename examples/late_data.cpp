// Event-time windows over readings that arrive out of order: on time, late but still counted, and too late.

#include <chrono>
#include <string>

#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {
namespace {

struct Reading {
  std::string gauge;
  Timestamp time = 0;
  int litres = 0;
};

/// A watermark two seconds behind each reading. For more than a handful of records, the periodic
/// for_bounded_out_of_orderness(2s) is far cheaper.
struct TwoSecondsBehind {
  static void on_event(const Reading& /*reading*/, Timestamp time, WatermarkOutput& out) {
    out.emit_watermark(time - 2000);
  }
};

}  // namespace

void late_data(Environment& env, const Arguments& /*arguments*/) {
  using namespace std::chrono_literals;
  const OutputTag<Reading> too_late{"too late"};

  const auto totals =
      env.from_elements<Reading>({
                                     {"north", 1'000, 10},
                                     {"south", 4'000, 7},
                                     {"north", 11'000, 20},
                                     {"north", 9'000, 5},    // Out of order, but ahead of the watermark.
                                     {"south", 13'000, 8},   // The watermark passes 10 s, and the first windows fire.
                                     {"north", 8'000, 1},    // Late: its window fires again.
                                     {"south", 18'000, 9},   // The watermark passes 15 s, and the first windows go.
                                     {"south", 2'000, 100},  // Too late.
                                 })
          .assign_timestamps_and_watermarks(
              WatermarkStrategy<Reading>::for_generator(TwoSecondsBehind{}).with_timestamp_assigner(&Reading::time))
          .key_by(&Reading::gauge)
          .window(TumblingEventTimeWindows::of(10s))
          .allowed_lateness(5s)
          .side_output_late_data(too_late)
          .fold<std::string>(
              0, [](int litres, const Reading& next) { return litres + next.litres; },
              [](int litres, WindowContext<std::string, std::string>& window) {
                window.collect(window.key() + " from " + std::to_string(window.window().start / 1000) +
                               " s: " + std::to_string(litres) + " litres");
              });

  totals.print();
  totals.get_side_output(too_late).print([](const Reading& reading, Line& line) {
    line << "too late: " << reading.gauge << " at " << reading.time / 1000 << " s";
  });
}

}  // namespace weir::examples
