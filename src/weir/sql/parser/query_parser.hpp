#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <weir/sql/parser/token_cursor.hpp>

namespace weir {

/// How tightly operators bind, from the loosest.
enum class Precedence : std::uint8_t {
  disjunction,
  conjunction,
  negation,
  test,
  comparison,
  range,
  sum,
  product,
  sign
};

/// The grammar of types, expressions and queries, by recursive descent. It never backtracks, so its time is linear.
/// Special syntax becomes the operations that sql/functions/registry.hpp lists.
class QueryParser : public TokenCursor {
 public:
  using TokenCursor::TokenCursor;

  ast::Type type();
  ast::ExprPtr expression(Precedence loosest = Precedence::disjunction);
  ast::QueryPtr query();

 protected:
  [[nodiscard]] bool at_query(std::size_t ahead = 0) const;

 private:
  // parse_types.cpp
  ast::Type simple_type();
  void type_parameters(ast::Type& type);
  void row_fields(ast::Type& type);
  void interval_units(ast::Type& type);
  [[nodiscard]] bool at_interval_unit() const;
  std::string time_unit();

  // parse_expressions.cpp
  /// Gives a node its span, from `begin` to here, and its height, which it checks.
  [[nodiscard]] ast::ExprPtr finish(ast::ExprPtr node, std::uint32_t begin) const;
  [[nodiscard]] ast::ExprPtr leaf(ast::ExprKind kind, std::string_view text, std::uint32_t begin) const;
  [[nodiscard]] ast::ExprPtr symbol(std::string_view word) const { return leaf(ast::ExprKind::symbol, word, here()); }
  [[nodiscard]] ast::ExprPtr operation(std::string_view name, std::uint32_t begin, ast::Exprs operands) const;
  template <typename... Operands>
  [[nodiscard]] ast::ExprPtr apply(std::string_view name, std::uint32_t begin, Operands... operands) const {
    ast::Exprs all;
    (all.push_back(std::move(operands)), ...);
    return operation(name, begin, std::move(all));
  }
  [[nodiscard]] ast::ExprPtr negated_if(bool negated, ast::ExprPtr test) const;
  [[nodiscard]] ast::ExprPtr around_query(ast::ExprKind kind, std::uint32_t begin, ast::QueryPtr query) const;
  ast::Exprs expressions();
  ast::ExprPtr prefixed();
  /// Takes one operator that follows `left`, with its right side. Returns whether there was one.
  bool extend(ast::ExprPtr& left, Precedence loosest);
  ast::ExprPtr connective(std::string_view word, ast::ExprPtr left, Precedence operands);
  ast::ExprPtr is_test(ast::ExprPtr left);
  ast::ExprPtr comparison(std::string_view comparator, ast::ExprPtr left);
  ast::ExprPtr quantified(ast::ExprPtr left, std::string_view comparator, bool all);
  ast::ExprPtr range_test(ast::ExprPtr left);
  ast::ExprPtr overlaps(ast::ExprPtr left);
  ast::ExprPtr postfixed();
  ast::ExprPtr primary();
  ast::ExprPtr keyword_form();
  ast::ExprPtr in_brackets();
  ast::ExprPtr case_form();
  ast::ExprPtr interval();
  ast::ExprPtr named_value();

  // parse_calls.cpp
  ast::ExprPtr call(std::string name, std::uint32_t begin);
  void plain_arguments(ast::Expr& call);
  ast::ExprPtr argument();
  /// Reads the arguments of a function that has a syntax of its own. Returns whether it is one.
  bool special_arguments(ast::Expr& call);
  void separated_arguments(ast::Expr& call, std::initializer_list<std::string_view> separators);
  void trim_arguments(ast::Expr& call);
  bool json_arguments(ast::Expr& call);
  void json_lookup_clauses(ast::Expr& call);
  void json_constructor_arguments(ast::Expr& call);
  void null_treatment(ast::Expr& call);
  void call_clauses(ast::Expr& call);
  ast::Window window();
  ast::FrameBound frame_bound();
  std::vector<ast::SortItem> sort_items();

  // parse_queries.cpp
  [[nodiscard]] ast::QueryPtr finish(ast::QueryPtr node, std::uint32_t begin) const;
  [[nodiscard]] bool at_rest_of_query() const;
  /// The set operations, ORDER BY and LIMIT that follow a query's first term.
  ast::QueryPtr rest_of_query(ast::QueryPtr first);
  ast::QueryPtr set_operations(ast::QueryPtr left, bool only_intersections);
  void limits(ast::Query& query);
  ast::QueryPtr query_term();
  [[nodiscard]] ast::QueryPtr select_all(ast::TablePtr table) const;
  ast::Select select();
  ast::SelectItem select_item();
  ast::ExprPtr group_item();
  ast::ExprPtr values_row();

  // parse_tables.cpp
  [[nodiscard]] ast::TablePtr finish(ast::TablePtr node, std::uint32_t begin) const;
  ast::TablePtr joined_tables();
  /// Takes one join that follows `left`. Returns whether there was one.
  bool extend_join(ast::TablePtr& left);
  ast::TablePtr aliased_table();
  void table_alias(ast::Table& table);
  ast::TablePtr table_primary();
  ast::TablePtr named_table();
  ast::TablePtr table_in_brackets(bool lateral);
  ast::TablePtr pivot(ast::TablePtr input);
  ast::TablePtr match_recognize(ast::TablePtr input);
  void match_skip(ast::MatchTable& match);
  ast::PatternStep pattern_step();
};

/// Refuses a tree that is higher than the limit, and otherwise returns its height.
std::size_t checked_height(std::size_t height, Span span);

}  // namespace weir
