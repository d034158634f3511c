#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <weir/core/time.hpp>

namespace weir {

/// What moves time forward for a window or an OVER aggregation.
enum class TimeProgress : std::uint8_t {
  watermarks,    ///< Event time, read from a column.
  clock,         ///< Processing time. No column is read.
  end_of_input,  ///< Batch mode: time is read from a column, no row is late, and rows with a NULL time are skipped.
};

enum class WindowShape : std::uint8_t { tumble, hop, cumulate, session };

/// How rows fall into windows.
///
/// Operators append three columns: window_start and window_end, both TIMESTAMP(3), and window_time, which is
/// TIMESTAMP_LTZ(3) for processing time or a TIMESTAMP_LTZ column, and otherwise TIMESTAMP(3).
struct WindowSpec {
  WindowShape shape = WindowShape::tumble;
  Duration size{};  ///< For CUMULATE the largest size; for SESSION the gap.
  Duration step{};  ///< The slide of HOP, which need not divide the size, or the step of CUMULATE.
  Duration offset{};
  TimeProgress progress = TimeProgress::watermarks;
  std::size_t time_column = 0;
  /// The session's zone for processing time or a TIMESTAMP_LTZ column, whose windows follow the local clock.
  /// Empty for a TIMESTAMP column.
  std::string time_zone;

  bool operator==(const WindowSpec&) const = default;
};

}  // namespace weir
