#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

namespace weir {

/// Copies `text` to `out` and gives the end. Most values are short, and then two overlapping moves beat a call.
inline char* copy_text(char* out, std::string_view text) {
  const std::size_t size = text.size();
  const char* in = text.data();
  const auto ends = [&](std::size_t width) __attribute__((always_inline)) {
    std::memcpy(out, in, width);
    std::memcpy(out + size - width, in + size - width, width);
  };
  if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    ends(16);
  } else if (size >= 8) {
    ends(8);
  } else if (size >= 4) {
    ends(4);
  } else if (size > 0) {
    out[size / 2] = in[size / 2];
    ends(1);
  }
  return out + size;
}

}  // namespace weir
