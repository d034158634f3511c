#pragma once

#include <weir/core/time.hpp>
#include <weir/sql/runtime/aggregates/window_spec.hpp>

namespace weir {

/// The arithmetic of TUMBLE, HOP and CUMULATE. Time is cut into slices, the widest that no window's edge falls within.
/// A slice or a window is named by its end, which it does not include.
class WindowGrid {
 public:
  /// Throws ConfigError if the sizes are impossible.
  explicit WindowGrid(const WindowSpec& spec);

  [[nodiscard]] Timestamp slice_width() const { return width_; }
  [[nodiscard]] Timestamp slice_of(Timestamp time) const { return time - floor_mod(time - offset_, width_) + width_; }

  /// The windows that hold a slice are `first_window`, and each `stride` later up to `last_window`. There is none in
  /// the gaps of a HOP whose slide exceeds its size.
  [[nodiscard]] Timestamp first_window(Timestamp slice) const {
    return shape_ == WindowShape::hop ? slice + floor_mod(offset_ + size_ - slice, stride_) : slice;
  }
  [[nodiscard]] Timestamp last_window(Timestamp slice) const {
    return slice - 1 - floor_mod(slice - 1 - offset_, shape_ == WindowShape::hop ? stride_ : size_) + size_;
  }
  [[nodiscard]] Timestamp stride() const { return stride_; }

  /// The least end of a window that is greater than `time`.
  [[nodiscard]] Timestamp window_after(Timestamp time) const { return first_window(slice_of(time)); }
  [[nodiscard]] Timestamp start_of(Timestamp window) const {
    return (shape_ == WindowShape::cumulate ? last_window(window) : window) - size_;
  }

 private:
  WindowShape shape_;
  Timestamp size_;
  Timestamp stride_;
  Timestamp offset_;
  Timestamp width_;
};

}  // namespace weir
