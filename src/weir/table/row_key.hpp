#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weir/core/serde.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {

/// The key of SQL's state: the canonical bytes of a row's key columns, in 24 bytes, with up to 23 of them inline.
/// Two keys are equal if their columns are not distinct (NULL equals NULL, 0.0 equals -0.0, NaN equals NaN), given
/// types of one representation: all integer types have the same, as have CHAR and VARCHAR.
class RowKey {
 public:
  static constexpr std::size_t inline_size = 23;

  RowKey() = default;  ///< The key of no columns.
  explicit RowKey(std::string_view bytes);
  RowKey(const RowKey& other) : words_(other.words_) {
    if (!is_inline()) own();
  }
  RowKey(RowKey&& other) noexcept : words_(std::exchange(other.words_, {})) {}
  RowKey& operator=(RowKey other) noexcept {
    std::swap(words_, other.words_);
    return *this;
  }
  ~RowKey() {
    if (tag() == owned) delete[] bytes().data();
  }

  [[nodiscard]] std::string_view bytes() const {
    if (is_inline()) return {reinterpret_cast<const char*>(words_.data()), tag()};
    return {std::bit_cast<const char*>(words_[0]), words_[1]};
  }
  [[nodiscard]] std::size_t heap_bytes() const { return is_inline() ? 0 : words_[1]; }

  /// Key groups derive from it, so it is part of the stored format.
  [[nodiscard]] std::uint64_t hash() const {
    if (!is_inline()) return fold(words_[2] & hash_mask);
    return fold(fold(words_[0] ^ 0xD6E8FEB86659FD93ULL) ^ words_[1] ^ fold(words_[2]));
  }
  bool operator==(const RowKey& other) const {
    if (is_inline()) [[likely]] {
      return ((words_[0] ^ other.words_[0]) | (words_[1] ^ other.words_[1]) | (words_[2] ^ other.words_[2])) == 0;
    }
    return ((words_[2] ^ other.words_[2]) & hash_mask) == 0 && bytes() == other.bytes();
  }

 private:
  friend class KeyEncoder;
  // The last byte is the size of an inline key, whose unused bytes are zero. A longer key is a pointer, a size and 56
  // bits of checksum. Only a KeyEncoder's keys borrow, so that looking up a long key allocates nothing.
  static constexpr std::size_t owned = 0xFE;
  static constexpr std::size_t borrowed = 0xFF;
  static constexpr std::uint64_t hash_mask = ~std::uint64_t{0} >> 8;

  static std::uint64_t fold(std::uint64_t word) {
    const UInt128 product = UInt128{word} * 0x9E3779B97F4A7C15ULL;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  [[nodiscard]] std::size_t tag() const { return words_[2] >> 56; }
  [[nodiscard]] bool is_inline() const { return tag() <= inline_size; }
  void borrow(std::string_view bytes);
  void own();

  std::array<std::uint64_t, 3> words_{};
};

// What keyed state asks of a key.
[[nodiscard]] inline bool keys_equal(const RowKey& a, const RowKey& b) { return a == b; }
[[nodiscard]] inline std::uint64_t hash_key(const RowKey& key) { return key.hash(); }
[[nodiscard]] inline std::int32_t key_hash_code(const RowKey& key) { return static_cast<std::int32_t>(key.hash()); }

struct RowKeyHash {
  using is_avalanching = void;
  std::size_t operator()(const RowKey& key) const { return key.hash(); }
};

template <>
struct Serde<RowKey> {
  static void write(ByteWriter& out, const RowKey& key) { out.string(key.bytes()); }
  static RowKey read(ByteReader& in) { return RowKey(in.string()); }
  static std::string layout() { return "row key"; }
};

/// Makes the keys of a batch at a time. A key's group is `key_group_of(key_hash_code(key), groups)`.
class KeyEncoder {
 public:
  explicit KeyEncoder(std::vector<std::size_t> columns = {}) : columns_(std::move(columns)) {}
  /// A copy has none of the keys, since copied keys would own their bytes.
  KeyEncoder(const KeyEncoder& other) : columns_(other.columns_) {}
  KeyEncoder(KeyEncoder&&) noexcept = default;
  KeyEncoder& operator=(const KeyEncoder& other) { return *this = KeyEncoder(other); }
  KeyEncoder& operator=(KeyEncoder&&) noexcept = default;
  ~KeyEncoder() = default;

  /// One key for each row, until the next call. Copy a key to keep it.
  std::span<const RowKey> encode(const ColumnBatch& batch);
  /// The same for the first `rows` rows of loose columns, ignoring the constructor's.
  std::span<const RowKey> encode(std::span<const Column* const> columns, std::size_t rows);

 private:
  void encode_words(std::span<const Column* const> columns, std::size_t rows);
  void encode_bytes(std::span<const Column* const> columns, std::size_t rows);

  std::vector<std::size_t> columns_;
  std::vector<const Column*> chosen_;
  std::vector<RowKey> keys_;
  std::vector<std::uint32_t> sizes_;
  std::vector<char*> cursors_;
  std::string long_keys_;
};

/// Adds a row to `columns`, which are the key's, for each key. Strings are copied.
void decode_keys(std::span<const RowKey* const> keys, std::span<Column> columns);
void decode_key(const RowKey& key, std::span<Column> columns);

}  // namespace weir
