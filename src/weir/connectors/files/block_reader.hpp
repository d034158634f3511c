#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <weir/connectors/files/byte_stream.hpp>
#include <weir/core/file_system.hpp>

namespace weir {

/// The longest line or record that any reader accepts.
inline constexpr std::size_t max_record_size = std::size_t{128} << 20;

/// A stretch of a file's text that begins where a record does.
struct Block {
  /// How many readable bytes lie before and after the text, so that parsers may load whole words and vectors.
  static constexpr std::size_t padding = 64;

  std::string_view text;
  std::uint64_t offset = 0;           ///< In the file's text: after decompression and conversion.
  bool is_last = false;               ///< Whether the file ends with it.
  std::shared_ptr<const void> owner;  ///< Keeps the text alive and unchanged.
};

/// Reads a file's text in blocks that fit the processor's cache, into recycled buffers.
class BlockReader {
 public:
  static constexpr std::size_t read_size = std::size_t{160} << 10;

  /// Reads the first block. `encoding` is empty for UTF-8, and for bytes that are not text.
  BlockReader(FileSystem& files, std::string path, std::string encoding = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  /// What has been read and not consumed.
  [[nodiscard]] const Block& block() const { return block_; }
  /// Whether offsets in the text are offsets in the file, so that going to one is cheap.
  [[nodiscard]] bool is_plain() const { return stream_ == nullptr; }

  void consume(std::size_t size) {
    block_.text.remove_prefix(size);
    block_.offset += size;
  }
  /// Consumes a UTF-8 byte-order mark. Throws DataError for that of UTF-16.
  void skip_byte_order_mark();
  /// Makes the block longer, unless it is the last. Throws DataError if it already exceeds max_record_size.
  void read_more();
  /// Only a plain file can go back. Stops at the end of the file.
  void seek(std::uint64_t offset);

  /// "'path', line N", for a message. Slow, as it reads the file again up to `offset`.
  [[nodiscard]] std::string describe(std::uint64_t offset) const;

 private:
  FileSystem& files_;
  std::string path_;
  std::string encoding_;
  std::shared_ptr<InputFile> file_;
  ByteStreamPtr stream_;
  Block block_;
};

}  // namespace weir
