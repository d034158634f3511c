#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <weir/connectors/files/block_reader.hpp>
#include <weir/connectors/formats/csv/csv_index.hpp>

namespace weir {

/// Sets `out` to what a field says, without its quotes and escapes.
void unquote_field(std::string_view field, const CsvDialect& dialect, std::string& out);

/// Scans a block, and ends the file's last line unless a quote is open there.
void scan_block(CsvIndex& index, const Block& block, std::size_t max_lines);

/// Whether a line holds no record: it is blank or a comment.
[[nodiscard]] bool is_filler(std::string_view line, const CsvDialect& dialect);

/// A record read the slow way, to learn a file's layout.
struct CsvRecord {
  std::vector<std::string> fields;
  std::size_t end = 0;  ///< Where the next line starts in the block.

  /// How many fields are not blank.
  [[nodiscard]] std::size_t filled() const;
  /// Whether it has this many fields, not counting empty ones beyond them.
  [[nodiscard]] bool has_width(std::size_t width) const;
  /// Whether every comma within a field lies between digits.
  [[nodiscard]] bool has_only_numeric_commas() const;
};

/// The whole records in about the first `max_lines` lines of a block.
[[nodiscard]] std::vector<CsvRecord> sample_records(const Block& block, const CsvDialect& dialect,
                                                    std::size_t max_lines);

/// Moves a plain file from the start of a record to the first that starts at or after a later offset. It is exact
/// whatever the quotes, provided that no record exceeds `max_record_size`. The dialect has no escapes or comments.
void seek_csv_record(BlockReader& file, std::uint64_t offset, const CsvDialect& dialect);

}  // namespace weir
