#include <algorithm>
#include <utility>

#include <weir/connectors/formats/json/json_cells.hpp>
#include <weir/connectors/formats/json/json_decoder.hpp>
#include <weir/connectors/formats/json/json_framing.hpp>
#include <weir/connectors/formats/json/json_shape.hpp>

namespace weir {
namespace {

class JsonDecoder final : public FileDecoder {
 public:
  JsonDecoder(BlockReader& file, const JsonOptions& options, const RecordSchema& schema,
              const std::vector<std::size_t>& columns, BadRecords& bad)
      : options_(options),
        layout_(read_json_layout(file)),
        // The row before a delete may hold only its key.
        assembler_(schema, columns, {options.notation, schema.zone}, bad, !options.is_debezium),
        reader_(make_json_cell_reader(options, schema.fields, columns, assembler_)),
        rows_{.width = columns.size()},
        shape_(schema.fields, columns) {}

  [[nodiscard]] bool can_split() const override { return layout_ == JsonLayout::lines && !options_.is_debezium; }

  Decoded decode(const Block& block, std::size_t max_records) override {
    constexpr std::size_t max_cells = std::size_t{1} << 18;
    // An update is two rows.
    const std::size_t max_rows = std::clamp<std::size_t>(
        max_cells / (rows_.width + 1), 1, std::max<std::size_t>(1, max_records - (options_.is_debezium ? 1 : 0)));
    rows_.count = 0;
    std::string_view rest = block.text;
    std::size_t records = 0;
    shape_.forget_text();
    do {
      records += shape_.read_lines(rest, max_rows - std::max(records, rows_.count), rows_);
    } while (std::max(records, rows_.count) < max_rows && read_record(rest, block.is_last) &&
             std::max(++records, rows_.count) < max_rows);
    if (layout_ == JsonLayout::array) check_array_end(block, block.text.substr(0, block.text.size() - rest.size()));
    for (std::size_t column = 0; column < rows_.width; ++column) {
      assembler_.add_column({rows_.cells.data() + (rows_.count > 0 ? column : 0), rows_.width, rows_.count});
    }
    const auto record_of = [this](std::size_t row) { return rows_.records[row]; };
    return {assembler_.finish(block, rows_.count, record_of, std::exchange(rows_.kinds, {})),
            block.text.size() - rest.size()};
  }

 private:
  bool read_record(std::string_view& rest, bool is_last) {
    const char* line = rest.data();
    const auto record = take_json_record(rest, layout_, is_last);
    if (!record || record->empty()) return record.has_value();
    if (auto problem = reader_->read(*record, rows_)) {
      assembler_.note_skipped(rows_.count, *record, std::move(*problem));
    } else if (layout_ == JsonLayout::lines && !options_.is_debezium) {
      shape_.offer({line, rest.data()});
    }
    return true;
  }

  /// A file that was cut between two records shows it only by its missing bracket.
  void check_array_end(const Block& block, std::string_view consumed) {
    if (!block.is_last || consumed.size() < block.text.size() || trim_blanks(consumed).ends_with(']')) return;
    assembler_.note_skipped(rows_.count, consumed.substr(consumed.size()),
                            "the JSON array has no end, so the file is cut short");
  }

  const JsonOptions& options_;
  JsonLayout layout_;
  BatchAssembler assembler_;
  std::unique_ptr<JsonCellReader> reader_;
  JsonRows rows_;
  JsonShape shape_;
};

}  // namespace

std::unique_ptr<FileDecoder> make_json_decoder(BlockReader& file, const JsonOptions& options,
                                               const RecordSchema& schema, const std::vector<std::size_t>& columns,
                                               BadRecords& bad) {
  return std::make_unique<JsonDecoder>(file, options, schema, columns, bad);
}

}  // namespace weir
