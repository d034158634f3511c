#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Characters in UTF-8. Malformed text is safe: a character starts at every byte that is not a continuation.

namespace weir {

[[nodiscard]] constexpr bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

[[nodiscard]] inline std::size_t count_characters(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto continuations = [](std::uint64_t word) { return ((word >> 7 & ~word >> 6 & ones) * ones) >> 56; };
  std::size_t count = text.size();
  std::uint64_t word = 0;
  if (text.size() < 8) {
    for (const char byte : text) count -= is_continuation(byte) ? 1 : 0;
    return count;
  }
  std::size_t at = 0;
  for (; at + 8 < text.size(); at += 8) {
    std::memcpy(&word, text.data() + at, 8);
    count -= continuations(word);
  }
  std::memcpy(&word, text.data() + text.size() - 8, 8);
  return count - continuations(word >> (8 * (at + 8 - text.size())));
}

/// Where the character after the first `count` starts, or the size if there is none.
[[nodiscard]] inline std::size_t skip_characters(std::string_view text, std::size_t count) {
  if (count >= text.size()) return text.size();
  std::size_t at = 0;
  for (std::uint64_t word = 0; count >= 8 && at + 8 <= text.size(); at += 8, count -= 8) {
    std::memcpy(&word, text.data() + at, 8);
    if ((word & 0x8080808080808080) != 0) break;
  }
  for (; count > 0 && at < text.size(); --count) {
    for (++at; at < text.size() && is_continuation(text[at]);) ++at;
  }
  return at;
}

[[nodiscard]] inline std::string_view first_characters(std::string_view text, std::size_t count) {
  return {text.data(), skip_characters(text, count)};
}

/// Removes the first character from `text`, which is not empty, and gives it.
inline std::string_view take_character(std::string_view& text) {
  const std::string_view first = first_characters(text, 1);
  text.remove_prefix(first.size());
  return first;
}

}  // namespace weir
