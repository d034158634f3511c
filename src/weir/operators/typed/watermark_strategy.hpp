#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <weir/operators/typed/collector.hpp>
#include <weir/operators/watermarks.hpp>

namespace weir {

/// Takes the watermarks of a generator. One that does not advance is ignored.
class WatermarkOutput {
 public:
  /// No record with this timestamp or an earlier one is expected any more.
  void emit_watermark(Timestamp watermark) { watermark_ = std::max(watermark_, watermark); }
  [[nodiscard]] Timestamp watermark() const { return watermark_; }

 private:
  Timestamp watermark_ = min_timestamp;
};

namespace detail {

using TimestampAssigner = std::function<void(Batch&)>;
using GeneratorFactory = std::function<std::unique_ptr<WatermarkGenerator>()>;

/// Throws ConfigError for a negative bound.
[[nodiscard]] GeneratorFactory bounded_out_of_orderness(Duration bound);
/// Either function may be empty.
[[nodiscard]] WatermarkSpec watermark_spec(TimestampAssigner assign, GeneratorFactory generate,
                                           std::optional<Duration> idle_timeout);

inline Timestamp to_timestamp(Timestamp time) { return time; }
template <class D>
Timestamp to_timestamp(std::chrono::time_point<std::chrono::system_clock, D> time) {
  return std::chrono::floor<Duration>(time.time_since_epoch()).count();
}

template <class T, class G>
class UserWatermarkGenerator final : public WatermarkGenerator {
 public:
  explicit UserWatermarkGenerator(G generator) : generator_(std::move(generator)) {}

  void on_batch(Batch& untyped, std::vector<WatermarkMark>& marks) override {
    const RecordBatch<T>& batch = records_of<T>(untyped);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const Timestamp before = output_.watermark();
      generator_.on_event(batch.records[row], batch.timestamp(row), output_);
      if (output_.watermark() > before) marks.push_back({row + 1, output_.watermark()});
    }
  }
  Timestamp on_periodic() override {
    if constexpr (requires { generator_.on_periodic(output_); }) generator_.on_periodic(output_);
    return output_.watermark();
  }

 private:
  G generator_;
  WatermarkOutput output_;
};

}  // namespace detail

/// How a stream gets its timestamps and watermarks. Given to a source, it runs for each split by itself.
template <class T>
class WatermarkStrategy {
 public:
  [[nodiscard]] static WatermarkStrategy no_watermarks() { return WatermarkStrategy({}); }
  [[nodiscard]] static WatermarkStrategy for_monotonous_timestamps() { return for_bounded_out_of_orderness({}); }
  /// The watermark trails the greatest timestamp by `bound` and a millisecond.
  [[nodiscard]] static WatermarkStrategy for_bounded_out_of_orderness(Duration bound) {
    return WatermarkStrategy(detail::bounded_out_of_orderness(bound));
  }
  /// The generator has `void on_event(const T&, Timestamp, WatermarkOutput&)`, whose watermark follows that record at
  /// once, and may have `void on_periodic(WatermarkOutput&)`.
  template <class G>
    requires requires(G& generator, const T& record, WatermarkOutput& out) {
      generator.on_event(record, Timestamp{}, out);
    }
  [[nodiscard]] static WatermarkStrategy for_generator(G generator) {
    return WatermarkStrategy([generator] { return std::make_unique<detail::UserWatermarkGenerator<T, G>>(generator); });
  }

  /// `time_of` is a member or a function of `const T&`: milliseconds since the epoch, or a system_clock time point.
  /// Without one, records keep the timestamps that they have.
  template <class F>
    requires requires(F& time_of, const T& record) { detail::to_timestamp(std::invoke(time_of, record)); }
  [[nodiscard]] WatermarkStrategy with_timestamp_assigner(F time_of) const {
    WatermarkStrategy result = *this;
    result.assign_ = [time_of](Batch& untyped) mutable {
      RecordBatch<T>& batch = detail::records_of<T>(untyped);
      batch.timestamps.resize(batch.size());
      std::transform(batch.records.cbegin(), batch.records.cend(), batch.timestamps.begin(),
                     [&](const T& record) { return detail::to_timestamp(std::invoke(time_of, record)); });
    };
    return result;
  }

  /// A split or subtask without a record for this long stops holding the watermark back.
  [[nodiscard]] WatermarkStrategy with_idleness(Duration timeout) const {
    WatermarkStrategy result = *this;
    result.idle_timeout_ = timeout;
    return result;
  }

  [[nodiscard]] WatermarkSpec spec() const { return detail::watermark_spec(assign_, generate_, idle_timeout_); }

 private:
  explicit WatermarkStrategy(detail::GeneratorFactory generate) : generate_(std::move(generate)) {}

  detail::TimestampAssigner assign_;
  detail::GeneratorFactory generate_;
  std::optional<Duration> idle_timeout_;
};

}  // namespace weir
