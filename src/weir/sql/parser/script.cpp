#include <algorithm>
#include <limits>
#include <optional>

#include <weir/sql/parser/lexer.hpp>
#include <weir/sql/parser/script.hpp>

namespace weir {
namespace {

/// One statement of a script, from its first token to its last.
struct ScriptPiece {
  Span span;
  bool closed = false;  ///< By a semicolon.
};

/// Follows the tokens of one statement to tell whether a semicolon ends it or lies within a statement set.
class StatementSetTracker {
 public:
  void see(std::string_view token) {
    if (is_keyword(previous_, "STATEMENT") && is_keyword(token, "SET")) in_set_ = true;
    // The END of a CASE never follows a semicolon or BEGIN.
    if (is_keyword(token, "END") && (previous_ == ";" || is_keyword(previous_, "BEGIN"))) in_set_ = false;
    previous_ = token;
  }
  [[nodiscard]] bool in_set() const { return in_set_; }

 private:
  std::string_view previous_;
  bool in_set_ = false;
};

std::vector<ScriptPiece> cut_script(std::string_view script) {
  std::vector<ScriptPiece> pieces;
  StatementSetTracker tracker;
  Lexer lexer(script);
  for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
    const std::string_view written = text_of(token.span, script);
    tracker.see(written);
    if (written == ";" && !tracker.in_set()) {
      if (!pieces.empty()) pieces.back().closed = true;
    } else if (pieces.empty() || pieces.back().closed) {
      pieces.push_back({token.span});
    } else {
      pieces.back().span.end = token.span.end;
    }
  }
  return pieces;
}

}  // namespace

std::vector<StatementText> split_script(std::string_view script) {
  if (script.size() > std::numeric_limits<std::uint32_t>::max()) return {{std::string(script)}};
  std::vector<StatementText> statements;
  std::size_t line = 1;
  std::size_t counted = 0;
  for (const ScriptPiece& piece : cut_script(script)) {
    line += static_cast<std::size_t>(std::count(script.begin() + counted, script.begin() + piece.span.begin, '\n'));
    counted = piece.span.begin;
    statements.push_back({std::string(text_of(piece.span, script)), line});
  }
  return statements;
}

bool is_complete_script(std::string_view script) {
  const std::vector<ScriptPiece> pieces = cut_script(script);
  return pieces.empty() || pieces.back().closed;
}

}  // namespace weir
