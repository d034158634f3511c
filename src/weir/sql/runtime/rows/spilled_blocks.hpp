#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <weir/operators/spill_file.hpp>

namespace weir {

/// A sequence of records in a scratch file, which others may share: written in blocks, then read once in order.
class SpilledBlocks {
 public:
  static constexpr std::size_t block_bytes = 64 << 10;

  explicit SpilledBlocks(std::shared_ptr<SpillFile> file) : file_(std::move(file)) {}

  /// Write whole records to it, then call `end_record`.
  [[nodiscard]] ByteWriter& writer() { return writer_; }
  /// Says whether a block went to the file.
  bool end_record() {
    if (writer_.size() < block_bytes) return false;
    write_block();
    return true;
  }
  /// After the last record.
  void seal() {
    if (writer_.size() > 0) write_block();
    writer_ = {};
  }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// False after the last block.
  bool read(Bytes& block) {
    if (next_ == blocks_.size()) return false;
    file_->read(blocks_[next_++], block);
    return true;
  }

 private:
  void write_block() {
    blocks_.push_back(file_->append(writer_.view()));
    bytes_ += writer_.size();
    writer_.clear();
  }

  std::shared_ptr<SpillFile> file_;
  ByteWriter writer_;
  std::vector<SpillFile::Extent> blocks_;
  std::size_t next_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace weir
