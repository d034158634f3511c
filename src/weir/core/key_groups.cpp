#include <algorithm>
#include <cstring>

#include <utf8proc.h>

#include <weir/core/key_groups.hpp>

namespace weir {
namespace {

/// One to eight bytes at the top of a word, below which zeros add nothing to a hash code.
std::uint64_t top_aligned(const char* bytes, std::size_t count) {
  const auto at = [bytes]<class Word>(Word word, std::size_t offset) {
    std::memcpy(&word, bytes + offset, sizeof(Word));
    return std::uint64_t{word} << (8 * offset);
  };
  const std::uint64_t word =
      count >= 4 ? at(std::uint32_t{}, 0) | at(std::uint32_t{}, count - 4)
                 : at(std::uint8_t{}, 0) | at(std::uint8_t{}, count / 2) | at(std::uint8_t{}, count - 1);
  return word << (8 * (8 - count));
}

/// The hash code of eight ASCII bytes: neighbours are combined in pairs, then in fours, within the word.
std::uint32_t ascii_hash_code(std::uint64_t word) {
  const std::uint64_t pairs = (word & 0x00FF00FF00FF00FF) * 31 + ((word >> 8) & 0x00FF00FF00FF00FF);
  const std::uint64_t fours = (pairs & 0x0000FFFF0000FFFF) * (31 * 31) + ((pairs >> 16) & 0x0000FFFF0000FFFF);
  return static_cast<std::uint32_t>(fours) * (31 * 31 * 31 * 31) + static_cast<std::uint32_t>(fours >> 32);
}

[[gnu::noinline]] std::int32_t utf16_hash_code(std::string_view text) {
  std::uint32_t hash = 0;
  const auto* at = reinterpret_cast<const std::uint8_t*>(text.data());
  for (const std::uint8_t* end = at + text.size(); at != end;) {
    std::int32_t code_point = 0;
    const auto length = *at < 0x80 ? 0 : utf8proc_iterate(at, end - at, &code_point);
    if (length <= 0) {
      hash = 31 * hash + *at++;
      continue;
    }
    at += length;
    auto unit = static_cast<std::uint32_t>(code_point);
    if (unit > 0xFFFF) {  // A surrogate pair.
      hash = 31 * hash + 0xD7C0 + (unit >> 10);
      unit = 0xDC00 + (unit & 0x3FF);
    }
    hash = 31 * hash + unit;
  }
  return static_cast<std::int32_t>(hash);
}

}  // namespace

std::int32_t java_hash_code(std::string_view text) {
  constexpr std::uint32_t eighth_power = 31U * 31 * 31 * 31 * 31 * 31 * 31 * 31;
  std::uint32_t hash = 0;
  for (std::size_t at = 0, count = (text.size() + 7) % 8 + 1; at < text.size(); at += count, count = 8) {
    const std::uint64_t word = top_aligned(text.data() + at, count);
    if ((word & 0x8080808080808080) != 0) return utf16_hash_code(text);
    hash = hash * eighth_power + ascii_hash_code(word);
  }
  return static_cast<std::int32_t>(hash);
}

int default_max_parallelism(int parallelism) {
  const auto wanted = std::bit_ceil(static_cast<std::uint64_t>(parallelism) * 3 / 2);
  return static_cast<int>(std::clamp<std::uint64_t>(wanted, 128, max_key_groups));
}

}  // namespace weir
