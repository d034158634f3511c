#include <numeric>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/runtime/aggregates/window_grid.hpp>

namespace weir {

WindowGrid::WindowGrid(const WindowSpec& spec)
    : shape_(spec.shape),
      size_(spec.size.count()),
      stride_(shape_ == WindowShape::tumble ? size_ : spec.step.count()),
      offset_(spec.offset.count()),
      width_(std::gcd(size_, stride_)) {
  WEIR_ASSERT(shape_ != WindowShape::session);
  if (size_ <= 0 || stride_ <= 0) {
    throw ConfigError(fmt::format("a window's size and step must be positive, but are {} and {} ms.", size_, stride_));
  }
  if (shape_ == WindowShape::cumulate && width_ != stride_) {
    throw ConfigError(
        fmt::format("the size of CUMULATE, {} ms, must be a multiple of its step, {} ms.", size_, stride_));
  }
}

}  // namespace weir
