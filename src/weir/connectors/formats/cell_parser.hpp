#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weir/connectors/formats/notation.hpp>
#include <weir/table/column.hpp>
#include <weir/table/text.hpp>

namespace weir {

/// The texts of one column's values, every `stride` views apart. A view with no data is NULL; the others have
/// `word_padding` readable bytes on either side. That of a nested value holds its packed bytes.
struct Cells {
  const std::string_view* first = nullptr;
  std::size_t stride = 1;
  std::size_t rows = 0;

  [[nodiscard]] std::string_view operator[](std::size_t row) const { return first[row * stride]; }
};

/// What a format decides about the text of values.
struct CellSyntax {
  Notation notation;
  TimeZone zone;
  bool blank_is_null = false;  ///< For types other than text and binary.
};

/// Reads the values of one type from text. Binary values are in Base64.
class CellParser {
 public:
  /// `syntax` outlives the parser.
  CellParser(DataType type, const CellSyntax& syntax);

  [[nodiscard]] const DataType& type() const { return type_; }
  /// One for each of a nested type's fields.
  [[nodiscard]] CellParser& child(std::size_t index) { return children_[index]; }

  /// Strings stay views of the cells. A cell that spells no value becomes NULL, and its row is added to `failed`.
  [[nodiscard]] Column parse(Cells cells, std::vector<std::uint32_t>& failed);
  /// The value lasts until the next call, and as long as `text`, which needs no padding.
  [[nodiscard]] std::optional<ValueView> parse_one(std::string_view text);

  /// Why `text` spells no value, and what would help.
  [[nodiscard]] std::string problem(std::string_view text) const;

 private:
  template <class T, class Shortcut>
  [[nodiscard]] Column parse_with(Cells cells, std::vector<std::uint32_t>& failed, Shortcut shortcut);
  [[nodiscard]] Column parse_exact(Cells cells, std::vector<std::uint32_t>& failed);
  [[nodiscard]] Column parse_datetime(Cells cells, std::vector<std::uint32_t>& failed);
  [[nodiscard]] std::optional<ValueView> parse_plain(std::string_view text);
  [[nodiscard]] std::optional<ValueView> parse_number(std::string_view text);
  [[nodiscard]] std::optional<ValueView> parse_moment(std::string_view text);

  DataType type_;
  const CellSyntax* syntax_;
  std::vector<CellParser> children_;
  TextParser parser_ = nullptr;
  Column scratch_;
  std::string bytes_;
};

}  // namespace weir
