#include <fmt/core.h>

#include <weir/operators/typed/time_range.hpp>
#include <weir/operators/typed/watermark_strategy.hpp>

namespace weir::detail {
namespace {

class TrailingGenerator final : public WatermarkGenerator {
 public:
  explicit TrailingGenerator(Duration bound) : bound_(bound) {}

  void on_batch(Batch& batch, std::vector<WatermarkMark>& /*marks*/) override {
    const std::vector<Timestamp>& times = static_cast<TimedBatch&>(batch).timestamps;
    if (times.empty() && batch.size() > 0) {
      throw ConfigError("watermarks need timestamps, and these records have none. Add with_timestamp_assigner.");
    }
    greatest_ = std::max(greatest_, range_of(times).greatest);
  }
  Timestamp on_periodic() override { return saturating_add(greatest_, -bound_.count() - 1); }
  [[nodiscard]] Timestamp snapshot() const override { return greatest_; }
  void restore(Timestamp state) override { greatest_ = state; }

 private:
  Duration bound_;
  Timestamp greatest_ = min_timestamp;
};

class StampingGenerator final : public WatermarkGenerator {
 public:
  StampingGenerator(TimestampAssigner assign, std::unique_ptr<WatermarkGenerator> inner)
      : assign_(std::move(assign)), inner_(std::move(inner)) {}

  void on_batch(Batch& batch, std::vector<WatermarkMark>& marks) override {
    if (assign_) assign_(batch);
    if (inner_) inner_->on_batch(batch, marks);
  }
  Timestamp on_periodic() override { return inner_ ? inner_->on_periodic() : min_timestamp; }
  [[nodiscard]] Timestamp snapshot() const override { return inner_ ? inner_->snapshot() : min_timestamp; }
  void restore(Timestamp state) override {
    if (inner_) inner_->restore(state);
  }

 private:
  TimestampAssigner assign_;
  std::unique_ptr<WatermarkGenerator> inner_;
};

}  // namespace

GeneratorFactory bounded_out_of_orderness(Duration bound) {
  if (bound.count() < 0) {
    throw ConfigError(fmt::format("the bound on out-of-orderness cannot be negative, but is {} ms", bound.count()));
  }
  return [bound] { return std::make_unique<TrailingGenerator>(bound); };
}

WatermarkSpec watermark_spec(TimestampAssigner assign, GeneratorFactory generate,
                             std::optional<Duration> idle_timeout) {
  if (idle_timeout && idle_timeout->count() <= 0) {
    throw ConfigError(fmt::format("the idleness time-out must be positive, but is {} ms", idle_timeout->count()));
  }
  auto make = [assign = std::move(assign), generate = std::move(generate)](OperatorContext& /*context*/) {
    return std::make_unique<StampingGenerator>(assign, generate ? generate() : nullptr);
  };
  return {std::move(make), idle_timeout};
}

}  // namespace weir::detail
