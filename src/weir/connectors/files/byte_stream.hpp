#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace weir {

/// Bytes that can be read only in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Fills `into`, and returns how much it read: less only at the end.
  [[nodiscard]] virtual std::size_t read(std::span<char> into) = 0;
};

using ByteStreamPtr = std::unique_ptr<ByteStream>;

/// Whether a file that starts with `head` is compressed. Throws DataError for a kind other than gzip and zstd.
[[nodiscard]] bool is_compressed(std::string_view head, const std::string& path);

/// Damaged or truncated input throws DataError when it is reached.
[[nodiscard]] ByteStreamPtr decompress(ByteStreamPtr input, std::string_view head, const std::string& path);

/// Whether iconv can convert this encoding.
[[nodiscard]] bool is_known_encoding(const std::string& encoding);

[[nodiscard]] ByteStreamPtr convert_to_utf8(ByteStreamPtr input, const std::string& encoding, const std::string& path);

}  // namespace weir
