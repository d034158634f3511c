#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace weir {

/// Like `std::string_view::find`, but never quadratic, and without a call for a byte that is near.
[[nodiscard]] inline std::size_t find_text(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  if (from > text.size() || wanted.size() > text.size() - from) return std::string_view::npos;
  if (wanted.size() == 1 && text.size() - from >= 16) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    for (const std::size_t at : {from, from + 8}) {
      std::uint64_t word = 0;
      std::memcpy(&word, text.data() + at, sizeof word);
      word ^= ones * static_cast<unsigned char>(wanted[0]);
      const std::uint64_t zeros = (word - ones) & ~word & ones * 0x80;
      if (zeros != 0) return at + std::countr_zero(zeros) / 8;
    }
  }
  if (wanted.size() <= 16) return text.find(wanted, from);
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

/// Calls `visit(piece)` for what lies between the separators, which are not empty, until it returns false.
template <class Visit>
void split_text(std::string_view text, std::string_view separator, Visit visit) {
  for (std::size_t start = 0;;) {
    const std::size_t end = find_text(text, separator, start);
    const bool last = end == std::string_view::npos;
    if (!visit(std::string_view(text.data() + start, (last ? text.size() : end) - start)) || last) return;
    start = end + separator.size();
  }
}

}  // namespace weir
