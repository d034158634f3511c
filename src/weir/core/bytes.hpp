#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace weir {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

using Bytes = std::string;

/// XXH3, as stored in checkpoints.
[[nodiscard]] std::uint64_t checksum(std::string_view data);

/// Appends to a growing buffer.
class ByteWriter {
 public:
  /// Appends `count` bytes for the caller to fill. The pointer lasts until the next write.
  [[nodiscard]] char* extend(std::size_t count) {
    if (buffer_.size() - size_ < count) [[unlikely]]
      grow(count);
    char* start = buffer_.data() + size_;
    size_ += count;
    return start;
  }
  void raw(std::string_view data) {
    if (!data.empty()) std::memcpy(extend(data.size()), data.data(), data.size());
  }
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void fixed(const T& value) {
    std::memcpy(extend(sizeof(T)), &value, sizeof(T));
  }
  /// Seven bits to a byte, lowest first.
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) fixed(static_cast<std::uint8_t>(value | 0x80));
    fixed(static_cast<std::uint8_t>(value));
  }
  /// With its length in front.
  void string(std::string_view text) {
    varint(text.size());
    raw(text);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {buffer_.data(), size_}; }
  /// Keeps the memory.
  void clear() { size_ = 0; }
  [[nodiscard]] Bytes take();

 private:
  void grow(std::size_t count);

  Bytes buffer_;
  std::size_t size_ = 0;
};

/// Reads what a ByteWriter wrote, from bytes that outlive it. Reading past the end throws RestoreError.
class ByteReader {
 public:
  explicit ByteReader(std::string_view data) : rest_(data) {}

  [[nodiscard]] std::string_view raw(std::size_t count) {
    if (count > rest_.size()) [[unlikely]]
      malformed();
    const std::string_view data(rest_.data(), count);
    rest_.remove_prefix(count);
    return data;
  }
  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] T fixed() {
    if constexpr (std::is_same_v<T, bool>) {
      return fixed<std::uint8_t>() != 0;
    } else {
      T value;
      std::memcpy(static_cast<void*>(&value), raw(sizeof(T)).data(), sizeof(T));
      return value;
    }
  }
  [[nodiscard]] std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    malformed();
  }
  /// A varint that counts items of at least one byte each, so that damage cannot ask for a huge allocation.
  [[nodiscard]] std::size_t count() {
    const std::uint64_t value = varint();
    if (value > rest_.size()) malformed();
    return value;
  }
  [[nodiscard]] std::string_view string() { return raw(varint()); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[noreturn]] static void malformed();

 private:
  std::string_view rest_;
};

}  // namespace weir
