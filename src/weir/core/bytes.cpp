#include <algorithm>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <weir/core/bytes.hpp>
#include <weir/core/errors.hpp>

namespace weir {

std::uint64_t checksum(std::string_view data) { return XXH3_64bits(data.data(), data.size()); }

Bytes ByteWriter::take() {
  buffer_.resize(std::exchange(size_, 0));
  return std::exchange(buffer_, {});
}

void ByteWriter::grow(std::size_t count) {
  buffer_.resize(std::max({size_ + count, 2 * buffer_.size(), buffer_.capacity()}));
}

void ByteReader::malformed() { throw RestoreError("stored data is cut short or malformed"); }

}  // namespace weir
