#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weir/connectors/files/block_reader.hpp>
#include <weir/core/errors.hpp>

namespace weir {
namespace {

/// Room for one read, and for the start of a record that the last block cut short.
constexpr std::size_t pooled_size = BlockReader::read_size + (std::size_t{16} << 10);

/// Hands out the buffer that came back last, which is the likeliest to be in the cache still.
class BlockPool {
 public:
  static std::shared_ptr<char> take(std::size_t size) {
    if (size > pooled_size) return {new char[size], std::default_delete<char[]>()};
    // Never destroyed, since a batch may outlive static destructors.
    static auto* const pool = new BlockPool;
    return {pool->pop(), [](char* buffer) { pool->push(buffer); }};
  }

 private:
  char* pop() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return new char[pooled_size];
    char* buffer = idle_.back();
    idle_.pop_back();
    return buffer;
  }

  void push(char* buffer) {
    constexpr std::size_t max_idle = 64;
    const std::lock_guard lock(mutex_);
    if (idle_.size() < max_idle) {
      idle_.push_back(buffer);
    } else {
      delete[] buffer;
    }
  }

  std::mutex mutex_;
  std::vector<char*> idle_;
};

/// A file from its start, of which the first block has been read already: a pipe cannot give that again.
class FileStream final : public ByteStream {
 public:
  FileStream(std::shared_ptr<InputFile> file, Block head) : file_(std::move(file)), head_(std::move(head)) {}

  std::size_t read(std::span<char> into) override {
    std::size_t filled = offset_ < head_.text.size() ? head_.text.copy(into.data(), into.size(), offset_) : 0;
    if (filled < into.size()) filled += file_->read(offset_ + filled, into.subspan(filled));
    offset_ += filled;
    return filled;
  }

 private:
  std::shared_ptr<InputFile> file_;
  Block head_;
  std::uint64_t offset_ = 0;
};

}  // namespace

BlockReader::BlockReader(FileSystem& files, std::string path, std::string encoding)
    : files_(files), path_(std::move(path)), encoding_(std::move(encoding)), file_(files.open(path_)) {
  read_more();
  const bool compressed = is_compressed(block_.text, path_);
  if (!compressed && encoding_.empty()) return;
  stream_ = std::make_unique<FileStream>(file_, block_);
  if (compressed) stream_ = decompress(std::move(stream_), block_.text, path_);
  if (!encoding_.empty()) stream_ = convert_to_utf8(std::move(stream_), encoding_, path_);
  block_ = {};
  read_more();
}

void BlockReader::skip_byte_order_mark() {
  if (block_.text.starts_with("\xFF\xFE") || block_.text.starts_with("\xFE\xFF")) {
    throw DataError(
        fmt::format("'{}' is in UTF-16. Save it as UTF-8, or set the option 'encoding' = 'UTF-16'.", path_));
  }
  if (block_.text.starts_with("\xEF\xBB\xBF")) consume(3);
}

void BlockReader::read_more() {
  if (block_.is_last) return;
  const std::size_t kept = block_.text.size();
  if (kept > max_record_size) {
    throw DataError(fmt::format("{}: the record is longer than the limit of {} MB. Is a quote left open?",
                                describe(block_.offset), max_record_size >> 20));
  }
  // Doubling keeps the time for a huge record linear.
  const std::size_t wanted = std::max(read_size, std::min(kept, max_record_size - kept + 1));
  // What is read starts on a cache line, which the kernel's copy prefers.
  const std::size_t lead = (kept / Block::padding + 3) * Block::padding;
  std::shared_ptr<char> buffer = BlockPool::take(lead + wanted + Block::padding);
  char* const fresh = buffer.get() + lead - reinterpret_cast<std::uintptr_t>(buffer.get()) % Block::padding;
  char* const start = fresh - kept;
  std::memset(start - Block::padding, 0, Block::padding);
  block_.text.copy(start, kept);
  const std::span<char> space(fresh, wanted);
  const std::size_t added = stream_ ? stream_->read(space) : file_->read(block_.offset + kept, space);
  std::memset(fresh + added, 0, Block::padding);
  block_.text = {start, kept + added};
  block_.is_last = added < wanted;
  block_.owner = std::move(buffer);
}

void BlockReader::seek(std::uint64_t offset) {
  if (is_plain() && (offset < block_.offset || offset > block_.offset + block_.text.size())) {
    block_ = {.offset = offset};
    read_more();
  }
  WEIR_ASSERT(offset >= block_.offset);
  while (offset - block_.offset > block_.text.size() && !block_.is_last) {
    consume(block_.text.size());
    read_more();
  }
  consume(std::min<std::uint64_t>(offset - block_.offset, block_.text.size()));
}

std::string BlockReader::describe(std::uint64_t offset) const {
  const auto info = files_.stat(path_);
  if (!info || !info->seekable) return fmt::format("'{}', byte {}", path_, offset);
  std::uint64_t newlines = 0;
  std::uint64_t returns = 0;
  bool has_newlines = false;
  for (BlockReader again(files_, path_, encoding_);; again.read_more()) {
    const Block& block = again.block();
    const std::string_view before = block.text.substr(0, offset - block.offset);
    newlines += std::ranges::count(before, '\n');
    returns += std::ranges::count(before, '\r');
    has_newlines |= block.text.find('\n') != std::string_view::npos;
    if (block.is_last || before.size() < block.text.size()) break;
    again.consume(before.size());
  }
  return fmt::format("'{}', line {}", path_, (has_newlines ? newlines : returns) + 1);
}

}  // namespace weir
