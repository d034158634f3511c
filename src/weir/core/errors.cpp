#include <fmt/core.h>

#include <weir/core/errors.hpp>

namespace weir {

void assertion_failed(const char* condition, const char* file, int line) {
  throw PermanentError(fmt::format("a fault in Weir: '{}' does not hold at {}:{}", condition, file, line));
}

}  // namespace weir
