#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace weir {

/// `count` copies of the pattern, with each copy's number in place of `{0}` and the next number in place of `{1}`.
inline std::string repeated(std::string_view pattern, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

}  // namespace weir
