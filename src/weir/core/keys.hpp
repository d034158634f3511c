#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <weir/core/key_groups.hpp>
#include <weir/core/serde.hpp>

namespace weir {

/// Mixes two words into a hash for tables in memory. Such hashes are never stored.
constexpr std::uint64_t hash_words(std::uint64_t first, std::uint64_t second = 0) {
  const auto fold = [](std::uint64_t word) {
    const __uint128_t product = __uint128_t{word} * 0x9E3779B97F4A7C15ULL;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  };
  return fold(fold(first ^ 0xD6E8FEB86659FD93ULL) ^ second);
}

namespace detail {

/// Up to 16 bytes as two words that, with the length, tell any two texts apart. No call and no loop.
inline std::pair<std::uint64_t, std::uint64_t> short_text_words(std::string_view text) {
  const auto ends = [text]<class Word>(Word first) {
    Word last;
    std::memcpy(&first, text.data(), sizeof(Word));
    std::memcpy(&last, text.data() + text.size() - sizeof(Word), sizeof(Word));
    return std::pair<std::uint64_t, std::uint64_t>(first, last);
  };
  if (text.size() >= 8) return ends(std::uint64_t{});
  if (text.size() >= 4) return ends(std::uint32_t{});
  if (text.size() >= 2) return ends(std::uint16_t{});
  return {text.empty() ? 0 : static_cast<unsigned char>(text[0]), 0};
}

}  // namespace detail

inline std::uint64_t hash_bytes(std::string_view bytes) {
  if (bytes.size() > 16) return checksum(bytes);
  const auto [first, last] = detail::short_text_words(bytes);
  return hash_words(first + (bytes.size() << 56), last);
}

inline bool bytes_equal(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  return a.size() > 16 ? a == b : detail::short_text_words(a) == detail::short_text_words(b);
}

/// Two keys are the same if they are stored as the same bytes. So NaN is one key, and 0.0 and -0.0 are two, as in
/// Flink.
template <class K>
[[nodiscard]] bool keys_equal(const K& a, const K& b) {
  if constexpr (std::is_floating_point_v<K>) {
    return std::bit_cast<std::uint64_t>(double{a}) == std::bit_cast<std::uint64_t>(double{b});
  } else if constexpr (detail::Scalar<K>) {
    return a == b;
  } else if constexpr (std::is_same_v<K, std::string>) {
    return bytes_equal(a, b);
  } else if constexpr (detail::TupleLike<K> || detail::PlainStruct<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (keys_equal(std::get<I>(detail::fields_of(a)), std::get<I>(detail::fields_of(b))) && ...);
    }(detail::FieldIndexes<K>{});
  } else {
    return to_bytes(a) == to_bytes(b);
  }
}

/// A key's stored bytes, until this thread's next call.
template <class K>
[[nodiscard]] std::string_view canonical_bytes(const K& key) {
  thread_local ByteWriter scratch;
  scratch.clear();
  serialize(scratch, key);
  return scratch.view();
}

/// A hash for tables in memory that agrees with keys_equal.
template <class K>
[[nodiscard]] std::uint64_t hash_key(const K& key) {
  if constexpr (std::is_floating_point_v<K>) {
    return hash_words(std::bit_cast<std::uint64_t>(double{key}));
  } else if constexpr (detail::Scalar<K> && sizeof(K) <= 8) {
    return hash_words(static_cast<std::uint64_t>(key));
  } else if constexpr (std::is_same_v<K, std::string>) {
    return hash_bytes(key);
  } else if constexpr (detail::TupleLike<K> || detail::PlainStruct<K>) {
    std::uint64_t hash = 0;
    std::apply([&](const auto&... field) { ((hash = hash_words(hash, hash_key(field))), ...); },
               detail::fields_of(key));
    return hash;
  } else {
    return hash_bytes(canonical_bytes(key));
  }
}

/// What a key's group is derived from: Java's hash code for integers and strings, else the checksum of its bytes.
template <class K>
[[nodiscard]] std::int32_t key_hash_code(const K& key) {
  if constexpr (std::is_integral_v<K> && sizeof(K) <= 4) {
    return static_cast<std::int32_t>(key);
  } else if constexpr (std::is_integral_v<K> && sizeof(K) == 8) {
    return java_hash_code(static_cast<std::int64_t>(key));
  } else if constexpr (std::is_same_v<K, std::string>) {
    return java_hash_code(std::string_view(key));
  } else {
    return static_cast<std::int32_t>(checksum(canonical_bytes(key)));
  }
}

}  // namespace weir
