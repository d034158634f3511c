#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <weir/sql/parser/ast.hpp>
#include <weir/sql/parser/lexer.hpp>

namespace weir {

/// A position in a statement's tokens, with the small steps that every rule of the grammar takes.
/// A `phrase` is a literal of keywords in capitals or symbols, with single spaces between them: "GROUP BY", "( )".
/// It remembers which phrases were tried at the position, so that an error can suggest the nearest.
class TokenCursor {
 public:
  explicit TokenCursor(std::string_view text);

  /// Counts one level of nesting while it lives.
  class Nesting {
   public:
    explicit Nesting(TokenCursor& cursor);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --cursor_.nesting_; }

   private:
    TokenCursor& cursor_;
  };

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] std::string_view written(std::size_t ahead = 0) const { return text_of(peek(ahead).span, text_); }
  [[nodiscard]] std::uint32_t here() const { return peek().span.begin; }
  /// From `begin` to the end of the last token taken.
  [[nodiscard]] Span since(std::uint32_t begin) const;
  const Token& take();

  [[nodiscard]] bool at(std::string_view phrase, std::size_t ahead = 0) const;
  [[nodiscard]] bool at_any(std::initializer_list<std::string_view> phrases, std::size_t ahead = 0) const;
  [[nodiscard]] bool at_name(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_string() const;

  bool accept(std::string_view phrase);
  /// The first of the phrases that is there, or nothing.
  std::string_view accept_any(std::initializer_list<std::string_view> phrases);
  void expect(std::string_view phrase) { expect_any({phrase}); }
  std::string_view expect_any(std::initializer_list<std::string_view> phrases);
  void expect_end();
  /// Refuses by name whichever of the phrases is there.
  void refuse_any(std::initializer_list<std::string_view> phrases, std::string_view remedy = {}) const;
  [[noreturn]] void fail(std::string_view expected) const;

  ast::Name name();
  /// A name, for which a reserved word will do.
  ast::Name any_name();
  ast::Path path();
  ast::Names bracketed_names();
  std::string string();
  std::uint64_t whole_number();
  /// `('key' = 'value', ...)`
  ast::Options options();
  std::vector<ast::Hint> hints();

  /// One or more items with commas between them.
  template <typename Read>
  auto list(Read read) {
    std::vector<std::invoke_result_t<Read>> items;
    do items.push_back(read());
    while (accept(","));
    return items;
  }

  template <typename Read>
  auto bracketed(Read read) {
    expect("(");
    auto inside = read();
    expect(")");
    return inside;
  }

 protected:
  [[nodiscard]] std::string_view source() const { return text_; }

 private:
  /// The number of tokens in the phrase if it is there, or else 0.
  [[nodiscard]] std::size_t match(std::string_view phrase, std::size_t ahead) const;
  [[nodiscard]] std::string advice() const;
  ast::Hint hint();

  std::string_view text_;
  std::vector<Token> tokens_;  ///< The last is `TokenKind::end`.
  std::size_t position_ = 0;
  std::size_t nesting_ = 0;
  std::vector<std::string_view> tried_;
};

}  // namespace weir
