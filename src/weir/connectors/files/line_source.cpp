#include <algorithm>
#include <utility>

#include <weir/connectors/files/line_source.hpp>
#include <weir/core/record_batch.hpp>

namespace weir {
namespace {

class LineDecoder final : public FileDecoder {
 public:
  Decoded decode(const Block& block, std::size_t max_records) override {
    std::string_view rest = block.text;
    BatchPtr lines = take_lines(rest, block.is_last, max_records);
    return {std::move(lines), block.text.size() - rest.size()};
  }
};

}  // namespace

BatchPtr take_lines(std::string_view& rest, bool is_last, std::size_t max_lines) {
  auto batch = std::make_unique<RecordBatch<std::string>>();
  batch->records.reserve(std::min(max_lines, rest.size() / 8));
  while (batch->records.size() < max_lines) {
    const auto line = take_line(rest, is_last);
    if (!line) break;
    batch->records.emplace_back(*line);
  }
  return batch;
}

std::shared_ptr<const Source> make_line_source(std::string path, FileSourceOptions options) {
  return make_file_source({.path = std::move(path), .options = std::move(options), .make_decoder = [](auto&...) {
                             return std::make_unique<LineDecoder>();
                           }});
}

}  // namespace weir
