#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <weir/core/keys.hpp>

namespace weir {

#ifdef __SSE2__
/// A bit for each of 16 bytes that equals `byte`.
inline std::uint32_t places_in_block(const char* block, char byte) {
  return _mm_movemask_epi8(
      _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(block)), _mm_set1_epi8(byte)));
}
#endif

/// Calls `visit(position)` for each place of `byte` in `text`, until it returns false; then this does too.
/// Values are short, so it is inline: a call to choose wider instructions would cost more than they save.
template <class Visit>
bool for_each_position(std::string_view text, char byte, Visit visit) {
  std::size_t at = 0;
#ifdef __SSE2__
  // A block that would pass the end is read from further back.
  const auto places_from = [&](std::size_t start) {
    const std::size_t read_at = std::min(start, text.size() - 16);
    return std::uint64_t{places_in_block(text.data() + read_at, byte)} >> (start - read_at);
  };
  for (; text.size() >= 16 && at < text.size(); at += 48) {
    for (std::uint64_t found = places_from(at) | places_from(at + 16) << 16 | places_from(at + 32) << 32; found != 0;
         found &= found - 1) {
      if (!visit(at + std::countr_zero(found))) return false;
    }
  }
#endif
  for (; at < text.size(); ++at) {
    if (text[at] == byte && !visit(at)) return false;
  }
  return true;
}

/// Like `std::string_view::find`, but never quadratic.
[[nodiscard]] inline std::size_t find_text(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  if (from > text.size()) return std::string_view::npos;
#ifdef __SSE2__
  // Few places have both the first and the last byte right.
  for (; wanted.size() >= 2 && wanted.size() <= 16 && from + wanted.size() + 15 <= text.size(); from += 16) {
    const char* block = text.data() + from;
    std::uint32_t found =
        places_in_block(block, wanted.front()) & places_in_block(block + wanted.size() - 1, wanted.back());
    for (; found != 0; found &= found - 1) {
      if (bytes_equal({block + std::countr_zero(found), wanted.size()}, wanted)) return from + std::countr_zero(found);
    }
  }
#endif
  if (wanted.size() <= 16) return text.find(wanted, from);
  const void* found = wanted.size() <= text.size() - from
                          ? memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size())
                          : nullptr;
  return found != nullptr ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

/// Calls `visit(piece)` for what lies between the separators, which are not empty, until it returns false.
template <class Visit>
void split_text(std::string_view text, std::string_view separator, Visit visit) {
  std::size_t start = 0;
  const auto piece_until = [&](std::size_t end) {
    const std::string_view piece(text.data() + start, end - start);
    start = end + separator.size();
    return visit(piece);
  };
  if (separator.size() == 1) {
    if (!for_each_position(text, separator[0], piece_until)) return;
  } else {
    for (std::size_t end = 0; (end = find_text(text, separator, start)) != std::string_view::npos;) {
      if (!piece_until(end)) return;
    }
  }
  piece_until(text.size());
}

}  // namespace weir
