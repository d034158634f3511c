#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// A pattern of LIKE: `%` is any text and `_` is any one character. It never backtracks over a `%`.
class LikePattern {
 public:
  /// `escape` makes the `%`, `_` or `escape` after it plain. Before anything else it is plain itself.
  LikePattern(std::string_view pattern, std::string_view escape);

  [[nodiscard]] bool matches(std::string_view text) const;

 private:
  /// Plain text, then a number of any characters.
  struct Piece {
    std::string text;
    std::size_t skipped = 0;
  };
  /// What lies between two percent signs.
  struct Segment {
    std::vector<Piece> pieces{1};
    /// Removes a match from the start of `text`.
    bool take_from(std::string_view& text) const;
    bool take_first_match(std::string_view& text) const;
    [[nodiscard]] bool ends(std::string_view text) const;
  };

  std::vector<Segment> segments_{1};
};

/// The regular expression for a pattern of SIMILAR TO. `escape` may be empty.
[[nodiscard]] std::string similar_to_regex(std::string_view pattern, std::string_view escape);

}  // namespace weir
