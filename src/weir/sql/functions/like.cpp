#include <algorithm>
#include <array>
#include <utility>

#include <weir/sql/functions/like.hpp>
#include <weir/sql/functions/text_search.hpp>
#include <weir/table/utf8.hpp>

namespace weir {

LikePattern::LikePattern(std::string_view pattern, std::string_view escape) {
  while (!pattern.empty()) {
    std::string_view character = take_character(pattern);
    std::vector<Piece>& pieces = segments_.back().pieces;
    const std::string_view next = first_characters(pattern, 1);
    const bool escaped = character == escape && (next == "%" || next == "_" || next == escape);
    if (escaped) character = take_character(pattern);
    if (!escaped && character == "%") {
      segments_.emplace_back();
    } else if (!escaped && character == "_") {
      ++pieces.back().skipped;
    } else {
      if (pieces.back().skipped > 0) pieces.emplace_back();
      pieces.back().text += character;
    }
  }
}

bool LikePattern::Segment::take_from(std::string_view& text) const {
  for (const Piece& piece : pieces) {
    if (!text.starts_with(piece.text)) return false;
    text.remove_prefix(piece.text.size());
    for (std::size_t i = 0; i < piece.skipped; ++i) {
      if (take_character(text).empty()) return false;
    }
  }
  return true;
}

bool LikePattern::Segment::take_first_match(std::string_view& text) const {
  for (std::size_t at = 0; (at = find_text(text, pieces[0].text, at)) != std::string_view::npos; ++at) {
    std::string_view rest = text.substr(at);
    if (take_from(rest)) return text = rest, true;
  }
  return false;
}

bool LikePattern::Segment::ends(std::string_view text) const {
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    for (std::size_t left = piece->skipped; left > 0; text.remove_suffix(1)) {
      if (text.empty()) return false;
      left -= is_continuation(text.back()) ? 0 : 1;
    }
    if (!text.ends_with(piece->text)) return false;
    text.remove_suffix(piece->text.size());
  }
  return true;
}

bool LikePattern::matches(std::string_view text) const {
  if (!segments_.front().take_from(text)) return false;
  if (segments_.size() == 1) return text.empty();
  return std::all_of(segments_.begin() + 1, segments_.end() - 1,
                     [&](const Segment& segment) { return segment.take_first_match(text); }) &&
         segments_.back().ends(text);
}

std::string similar_to_regex(std::string_view pattern, std::string_view escape) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> named_classes{{{"[:ALPHA:]", "a-zA-Z"},
                                                                                        {"[:UPPER:]", "A-Z"},
                                                                                        {"[:LOWER:]", "a-z"},
                                                                                        {"[:DIGIT:]", "0-9"},
                                                                                        {"[:SPACE:]", " "},
                                                                                        {"[:WHITESPACE:]", "\\s"},
                                                                                        {"[:ALNUM:]", "a-zA-Z0-9"}}};
  const auto same_letters = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
  std::string regex = "(?s)\\A(?:";
  bool in_class = false;
  while (!pattern.empty()) {
    const auto* named = std::find_if(named_classes.begin(), named_classes.end(), [&](const auto& entry) {
      return in_class && pattern.size() >= entry.first.size() &&
             std::equal(entry.first.begin(), entry.first.end(), pattern.begin(), same_letters);
    });
    if (named != named_classes.end()) {
      regex += named->second;
      pattern.remove_prefix(named->first.size());
      continue;
    }
    const std::string_view character = take_character(pattern);
    if (character == escape && !pattern.empty()) {
      regex.append("\\Q").append(take_character(pattern)).append("\\E");
    } else if (!in_class && (character == "%" || character == "_")) {
      regex += character == "%" ? ".*" : ".";
    } else {
      if (character == "\\" || character == "." || character == "$" || (character == "^" && !in_class)) regex += '\\';
      in_class = character == "[" || (in_class && character != "]");
      regex += character;
    }
  }
  return regex + ")\\z";
}

}  // namespace weir
