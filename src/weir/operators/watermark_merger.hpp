#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <weir/operators/channel.hpp>

namespace weir {

/// Merges the watermarks of one task's channels. Only that task may call it.
/// Invariant: the output never falls, even when an idle channel resumes behind it, because windows downstream have
/// already fired on the strength of it; and it ends time only when every channel has.
class WatermarkMerger {
 public:
  explicit WatermarkMerger(std::size_t channels) : channels_(channels) {}

  void advance(std::size_t channel, Timestamp watermark) {
    channels_[channel] = {.watermark = std::max(watermark, channels_[channel].watermark)};
    changed_ = true;
  }
  void set_idle(std::size_t channel) {
    channels_[channel].idle = true;
    changed_ = true;
  }

  /// The watermarks and idle marks to pass on, one for each call.
  [[nodiscard]] std::optional<Element> next() {
    if (!changed_) return std::nullopt;
    Timestamp least_active = max_timestamp;
    std::optional<Timestamp> greatest_idle;
    for (const auto& [watermark, idle] : channels_) {
      if (idle) {
        greatest_idle = std::max(greatest_idle.value_or(watermark), watermark);
      } else {
        least_active = std::min(least_active, watermark);
      }
    }
    const bool all_idle = greatest_idle && least_active == max_timestamp;
    const Timestamp merged = all_idle ? *greatest_idle : least_active;
    if (merged > output_ || (idle_ && !all_idle)) {
      output_ = std::max(output_, merged);
      idle_ = false;
      changed_ = all_idle;
      return Element{.kind = Element::Kind::watermark, .watermark = output_};
    }
    changed_ = false;
    if (!all_idle || idle_) return std::nullopt;
    idle_ = true;
    return Element{.kind = Element::Kind::idle};
  }

 private:
  struct Progress {
    Timestamp watermark = min_timestamp;
    bool idle = false;
  };

  std::vector<Progress> channels_;
  Timestamp output_ = min_timestamp;
  bool idle_ = false;
  bool changed_ = false;
};

}  // namespace weir
