#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weir/connectors/formats/batch_assembler.hpp>
#include <weir/connectors/formats/json/json_options.hpp>

namespace weir {

/// The rows of the batch that is being decoded.
struct JsonRows {
  std::size_t width = 0;
  std::size_t count = 0;
  std::vector<std::string_view> cells;  ///< Row after row.
  std::vector<std::string_view> records;
  std::vector<RowKind> kinds;

  /// The cells of a row at or beyond `count`, all NULL.
  std::string_view* prepare(std::size_t row) {
    if (records.size() <= row) {
      records.resize(2 * row + 2);
      cells.resize(records.size() * width);
    }
    std::string_view* first = cells.data() + row * width;
    std::fill_n(first, width, std::string_view());
    return first;
  }
};

/// Finds the cells of JSON records, on simdjson.
class JsonCellReader {
 public:
  virtual ~JsonCellReader() = default;
  /// Adds the rows of a record that is followed by a block's padding. If it is bad, adds none and says why.
  [[nodiscard]] virtual std::optional<std::string> read(std::string_view record, JsonRows& rows) = 0;
};

/// The arguments outlive the reader, but for `columns`.
[[nodiscard]] std::unique_ptr<JsonCellReader> make_json_cell_reader(const JsonOptions& options, const Schema& schema,
                                                                    const std::vector<std::size_t>& columns,
                                                                    BatchAssembler& assembler);

}  // namespace weir
