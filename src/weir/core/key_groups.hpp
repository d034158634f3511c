#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace weir {

inline constexpr int max_key_groups = 32768;

/// Java's `Long.hashCode`.
constexpr std::int32_t java_hash_code(std::int64_t key) {
  const auto bits = static_cast<std::uint64_t>(key);
  return static_cast<std::int32_t>(bits ^ (bits >> 32));
}

/// Java's `String.hashCode` of UTF-8 text. A byte that is not UTF-8 counts as one unit.
std::int32_t java_hash_code(std::string_view text);

/// The key group of a key's hash code, as in Flink. It is part of the stored format.
constexpr std::uint32_t key_group_of(std::int32_t hash_code, int key_groups) {
  // MurmurHash3 x86 32 of the code's four bytes.
  std::uint32_t h = std::rotl(static_cast<std::uint32_t>(hash_code) * 0xCC9E2D51U, 15) * 0x1B873593U;
  h = (std::rotl(h, 13) * 5 + 0xE6546B64U) ^ 4U;
  h = (h ^ (h >> 16)) * 0x85EBCA6BU;
  h = (h ^ (h >> 13)) * 0xC2B2AE35U;
  h ^= h >> 16;
  const std::uint32_t magnitude = (static_cast<std::int32_t>(h) < 0 ? 0U - h : h) & 0x7FFFFFFFU;
  const auto groups = static_cast<std::uint32_t>(key_groups);
  return (groups & (groups - 1)) == 0 ? magnitude & (groups - 1) : magnitude % groups;
}

/// The number of key groups for an operator that sets no maximum parallelism.
int default_max_parallelism(int parallelism);

constexpr int subtask_of_key_group(std::uint32_t group, int parallelism, int key_groups) {
  return static_cast<int>(group) * parallelism / key_groups;
}

/// The key groups from `first` to `last`, inclusive.
struct KeyGroupRange {
  int first = 0;
  int last = -1;

  [[nodiscard]] static constexpr KeyGroupRange of_subtask(int subtask, int parallelism, int key_groups) {
    return {(subtask * key_groups + parallelism - 1) / parallelism, ((subtask + 1) * key_groups - 1) / parallelism};
  }
  [[nodiscard]] constexpr int size() const { return last - first + 1; }
  [[nodiscard]] constexpr bool contains(std::int64_t group) const { return first <= group && group <= last; }
  [[nodiscard]] constexpr bool overlaps(KeyGroupRange other) const {
    return first <= other.last && other.first <= last;
  }
  friend bool operator==(KeyGroupRange, KeyGroupRange) = default;
};

}  // namespace weir
