#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace weir {

/// The bytes that give a CSV file its structure. They all differ.
struct CsvDialect {
  char delimiter = ',';
  char newline = '\n';
  std::optional<char> quote = '"';
  std::optional<char> escape;
  bool allows_comments = false;
};

/// Where a scan stands after a byte. A quote opens a field only at the field's start; anywhere else it is text.
enum class CsvState : std::uint8_t {
  line_start,
  field_start,
  unquoted,
  quoted,
  closed,  ///< Just after a quote that either ends the field or is the first of a pair.
  padded,  ///< In spaces after a closing quote.
  escaped_unquoted,
  escaped_quoted,
  indented,  ///< In spaces at the start of a line, which a comment may follow.
  comment,
};

/// What a scan met besides separators. Most blocks hold none of it, and their fields need no second look.
struct CsvFindings {
  bool quotes = false;
  bool escapes = false;  ///< Doubled quotes or escape characters.
  bool comments = false;
  bool non_ascii = false;
  std::vector<std::uint32_t> misquoted;  ///< The positions of text that follows a closing quote.
};

/// Finds the delimiters and line ends that lie outside quotes, 64 bytes at a time.
class CsvIndex {
 public:
  explicit CsvIndex(const CsvDialect& dialect) : dialect_(dialect) {}

  /// Forgets the last scan and scans `text` (under 4 GB), stopping soon after `max_lines` line ends.
  /// Returns whether it reached the end of the text.
  bool scan(std::string_view text, std::size_t max_lines, CsvState start = CsvState::line_start);

  /// Ends the last line at `position`, for a text with no final newline.
  void add_line_end(std::uint32_t position);

  /// The separators' positions, after a first entry of -1: field `i` lies between entries `i` and `i + 1`.
  [[nodiscard]] std::span<const std::uint32_t> separators() const { return {separators_.data(), count_}; }
  [[nodiscard]] std::size_t lines() const { return lines_; }
  [[nodiscard]] CsvState state() const { return state_; }
  [[nodiscard]] const CsvFindings& findings() const { return findings_; }

 private:
  void scan_segment(std::string_view text, std::size_t from, std::size_t to);
  void scan_bytes(std::string_view text, std::size_t from, std::size_t to);
  [[nodiscard]] CsvState step(char byte, std::uint32_t position);

  CsvDialect dialect_;
  std::vector<std::uint32_t> separators_;
  std::size_t count_ = 0;
  std::size_t lines_ = 0;
  CsvState state_ = CsvState::line_start;
  CsvFindings findings_;
};

}  // namespace weir
