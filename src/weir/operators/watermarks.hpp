#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <weir/operators/operator.hpp>

namespace weir {

/// Periodic watermarks come after every so many rows of a split, so that a replay gives the same ones.
inline constexpr std::uint64_t rows_between_watermarks = 65536;

/// A watermark that follows the first `rows` rows of a batch.
struct WatermarkMark {
  std::size_t rows = 0;
  Timestamp watermark = min_timestamp;
};

/// Derives watermarks from the rows of one split, or of one subtask.
class WatermarkGenerator {
 public:
  virtual ~WatermarkGenerator() = default;
  /// Sees each batch, and may give its rows their timestamps. Adds, in order, any watermarks that cannot wait.
  virtual void on_batch(Batch& batch, std::vector<WatermarkMark>& marks) = 0;
  /// The watermark as it stands, or min_timestamp.
  [[nodiscard]] virtual Timestamp on_periodic() = 0;
  /// What it must remember across a restore, such as the greatest timestamp seen.
  [[nodiscard]] virtual Timestamp snapshot() const { return min_timestamp; }
  virtual void restore(Timestamp /*state*/) {}
};

struct WatermarkSpec {
  /// Empty for a stream without watermarks.
  std::function<std::unique_ptr<WatermarkGenerator>(OperatorContext&)> make_generator;
  /// A split or subtask without a row for this long stops holding the watermark back.
  std::optional<Duration> idle_timeout;
};

/// An operator that replaces its input's watermarks with the generator's.
[[nodiscard]] OperatorFactory make_watermark_assigner(WatermarkSpec spec);

}  // namespace weir
