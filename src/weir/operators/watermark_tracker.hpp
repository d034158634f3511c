#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <weir/operators/watermarks.hpp>

namespace weir {

/// Runs a generator over one split, or over one subtask's input, and emits the rows with its watermarks among them.
class WatermarkTracker {
 public:
  struct State {
    std::uint64_t rows = 0;
    Timestamp watermark = min_timestamp;
    Timestamp generator = min_timestamp;
  };

  /// `on_change` is called after the watermark has advanced, and when idleness begins or ends.
  WatermarkTracker(const WatermarkSpec& spec, OperatorContext& context, State restored,
                   std::function<void()> on_change);

  /// The most rows that `emit` may be given.
  [[nodiscard]] std::size_t rows_until_periodic() const {
    return rows_between_watermarks - rows_ % rows_between_watermarks;
  }
  void emit(BatchPtr batch);
  void emit_periodic();
  /// Call when the clock ticks and there is nothing to read.
  void check_idleness(Timestamp now);

  [[nodiscard]] Timestamp watermark() const { return watermark_; }
  [[nodiscard]] bool idle() const { return idle_; }
  [[nodiscard]] State state() const { return {rows_, watermark_, generator_ ? generator_->snapshot() : min_timestamp}; }

  /// When watermarks next follow the clock: never, unless one of the job's sources can wait.
  [[nodiscard]] static Timestamp next_tick(const OperatorContext& context);

 private:
  void advance(Timestamp watermark);

  OperatorContext& context_;
  std::unique_ptr<WatermarkGenerator> generator_;
  std::optional<Duration> idle_timeout_;
  std::function<void()> on_change_;
  std::uint64_t rows_;
  Timestamp watermark_;
  std::optional<Timestamp> quiet_since_;
  bool idle_ = false;
  std::vector<WatermarkMark> marks_;
};

}  // namespace weir
