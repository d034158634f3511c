#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <weir/connectors/formats/json/json_cells.hpp>

namespace weir {

/// Whether a token that is no string is spelled like a number, a boolean or null.
[[nodiscard]] bool is_json_literal(std::string_view token);

/// A shortcut for JSON lines that a program wrote. They repeat the same text between their values, so once the parser
/// has accepted one flat object, a line that differs from it only in values without escapes needs no parsing.
class JsonShape {
 public:
  JsonShape(const Schema& schema, const std::vector<std::size_t>& columns);

  /// Tells it of a line, with its line end, that it missed and the parser accepted. It adopts that line's shape if
  /// the present one keeps missing.
  void offer(std::string_view line);

  /// Call when a new block begins.
  void forget_text() { window_ = {}; }
  /// Adds rows for the lines at the front of `rest` that have the shape, and takes them off. Returns how many.
  std::size_t read_lines(std::string_view& rest, std::size_t max_lines, JsonRows& rows);

 private:
  static constexpr std::size_t window_size = 16384;
  static constexpr std::size_t unused = SIZE_MAX;

  /// The text from the end of one value to the start of the next, and where that next one goes.
  struct Gap {
    std::string text;
    std::array<std::uint64_t, 2> front{};  ///< Its first bytes, under `mask`.
    std::array<std::uint64_t, 2> mask{};
    std::size_t first_stop = 0;  ///< The offset of its first quote or control character.
    std::size_t column = unused;
  };

  [[nodiscard]] std::vector<Gap> gaps_of(std::string_view line) const;
  void move_window(std::string_view rest);
  /// Returns the end of the line that starts at offset `at` of the window, or 0 if it does not match.
  [[nodiscard]] std::size_t match(std::size_t at, std::string_view* cells) const;
  [[nodiscard]] std::size_t next_stop(std::size_t at) const;

  std::unordered_map<std::string_view, std::size_t> column_of_;
  bool has_nested_columns_ = false;
  std::vector<Gap> gaps_;
  std::size_t misses_ = 0;  ///< In a row.

  std::string_view window_;
  bool window_is_ascii_ = true;
  std::vector<std::uint64_t> stops_;  ///< A bit for each byte of the window; set beyond it.
};

}  // namespace weir
