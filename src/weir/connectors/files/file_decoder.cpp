#include <weir/connectors/files/file_decoder.hpp>

namespace weir {

void FileDecoder::seek_line(BlockReader& file, std::uint64_t offset, char newline) {
  for (file.seek(offset - 1);; file.read_more()) {
    const std::string_view text = file.block().text;
    const std::size_t end = text.find(newline);
    file.consume(end == std::string_view::npos ? text.size() : end + 1);
    if (end != std::string_view::npos || file.block().is_last) return;
  }
}

}  // namespace weir
