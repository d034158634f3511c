#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include <weir/core/time.hpp>

namespace weir {

/// How many rows a subtask gets through in a target time, which sizes its batches and queues. The figure falls at once
/// and rises by doubling, because a subtask looks fast until the queues behind it have filled. It follows the rows that
/// really come, not those that could, so that a consumer that suddenly slows has little queued.
class Pace {
 public:
  Pace(Nanos target, std::size_t most_rows)
      : target_(target), most_rows_(most_rows), rows_(std::min(starting_rows, most_rows)) {}

  void observe_idleness(Nanos time) { seen_.idle += time; }

  /// Counts rows taken in, and time spent on anything but waiting for input. True if rows() has changed.
  bool observe(std::size_t rows, Nanos time) {
    seen_.rows += rows;
    seen_.working += time;
    if (seen_.rows < rows_ && (seen_.working + seen_.idle < target_ || seen_.rows == 0)) return false;
    const std::size_t could_take = rows_in_target(seen_.working);
    const std::size_t did_take = rows_in_target(seen_.working + seen_.idle);
    seen_ = {};
    const std::size_t next = std::min({could_take, std::max(did_take, starting_rows), 2 * rows_});
    return std::exchange(rows_, next) != next;
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }

 private:
  static constexpr std::size_t starting_rows = 128;
  struct Seen {
    std::size_t rows = 0;
    Nanos working{0};
    Nanos idle{0};
  };

  [[nodiscard]] std::size_t rows_in_target(Nanos taken) const {
    const double rows =
        static_cast<double>(seen_.rows) * static_cast<double>(target_.count()) / static_cast<double>(taken.count() + 1);
    return static_cast<std::size_t>(std::clamp(rows, 1.0, static_cast<double>(most_rows_)));
  }

  Nanos target_;
  std::size_t most_rows_;
  std::size_t rows_;
  Seen seen_;
};

}  // namespace weir
