#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// A value in a parsed document. Its children follow it, each with its own descendants.
struct JsonNode {
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  std::uint32_t size = 1;  ///< Itself and its descendants.
  std::string_view key;    ///< Unescaped, if its parent is an object.
  std::string_view text;   ///< Of a scalar: a string unescaped, anything else as it was written.

  [[nodiscard]] bool is_scalar() const { return kind < Kind::array; }

  template <class Visit>
  void for_each_child(Visit visit) const {
    for (const JsonNode* child = this + 1; child != this + size; child += child->size) visit(*child);
  }
};

/// Reads JSON strictly, and keeps every digit of its numbers, as SQL's functions must.
class JsonParser {
 public:
  static constexpr std::size_t max_depth = 1000;

  /// The root, until the next call and while `text` lasts; nullptr if it is malformed. Throws DataError if too deep.
  [[nodiscard]] const JsonNode* parse(std::string_view text);

 private:
  bool parse_value(std::string_view key, std::size_t depth);
  bool parse_children(bool object, std::size_t depth);
  bool parse_string(std::string_view& text);
  bool parse_escape();
  bool parse_number();
  bool take(char wanted);
  void skip_blanks();

  std::string_view rest_;
  std::vector<JsonNode> nodes_;
  std::string unescaped_;  ///< Never reallocated during a parse, since nodes view it.
};

}  // namespace weir
