#pragma once

#include <algorithm>
#include <cstddef>

#include <weir/core/time.hpp>

namespace weir {

/// How many rows a subtask gets through in a target time, which sizes its batches and queues. The figure falls at once
/// and rises by doubling, because a subtask looks fast until the queues behind it have filled.
class Pace {
 public:
  Pace(Nanos target, std::size_t most_rows)
      : target_(target), most_rows_(most_rows), rows_(std::min<std::size_t>(128, most_rows)) {}

  /// Counts rows taken in, and time spent on anything but waiting for input. True if rows() has changed.
  bool observe(std::size_t rows, Nanos time) {
    seen_rows_ += rows;
    seen_time_ += time;
    if (seen_rows_ < rows_ && (seen_time_ < target_ || seen_rows_ == 0)) return false;
    const double in_target = static_cast<double>(seen_rows_) * static_cast<double>(target_.count()) /
                             static_cast<double>(seen_time_.count() + 1);
    const std::size_t before = rows_;
    rows_ = static_cast<std::size_t>(std::clamp(in_target, 1.0, static_cast<double>(std::min(2 * rows_, most_rows_))));
    seen_rows_ = 0;
    seen_time_ = {};
    return rows_ != before;
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }

 private:
  Nanos target_;
  std::size_t most_rows_;
  std::size_t rows_;
  std::size_t seen_rows_ = 0;
  Nanos seen_time_{0};
};

}  // namespace weir
