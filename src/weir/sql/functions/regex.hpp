#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace weir {

/// A regular expression in Java's syntax, with the groups of its last match. For one thread; copies share all.
///
/// PCRE2's machine code does the usual work. Where its backtracking could take more than linear time, on long text or
/// past a budget of steps, RE2 takes over. A pattern that RE2 lacks the means for, such as a backreference, has a
/// larger budget, and past that throws DataError.
class Regex {
 public:
  /// Throws DataError for syntax that Java has and Weir lacks.
  explicit Regex(std::string_view pattern);

  /// A malformed pattern matches nothing.
  [[nodiscard]] bool is_valid() const;
  /// Counts the whole match, which is group 0.
  [[nodiscard]] std::size_t group_count() const { return groups_.size(); }

  /// Looks for the first match that starts at or after `from`.
  bool find(std::string_view text, std::size_t from = 0);
  /// Empty if that group took no part in the match.
  [[nodiscard]] std::optional<std::string_view> group(std::size_t index) const { return groups_[index]; }

  /// Calls `visit(match)` for each match in turn, until it returns false.
  template <class Visit>
  void for_each_match(std::string_view text, Visit visit) {
    for (std::size_t from = 0; from <= text.size() && find(text, from) && visit(*group(0));) from = after_match(text);
  }

 private:
  struct Engines;
  [[nodiscard]] std::size_t after_match(std::string_view text) const;
  bool find_linearly(std::string_view text, std::size_t from);

  std::shared_ptr<Engines> engines_;
  std::vector<std::optional<std::string_view>> groups_;
};

}  // namespace weir
