#pragma once

#include <string>
#include <string_view>

#include <weir/sql/parser/statement.hpp>

namespace weir {

// Each reads the whole text, and throws a Mistake at the first fault or past one of the `sql_limits`.

/// One statement, with or without its semicolon.
[[nodiscard]] ast::Statement parse_statement(std::string_view text);
[[nodiscard]] ast::QueryPtr parse_query(std::string_view text);
[[nodiscard]] ast::ExprPtr parse_expression(std::string_view text);
[[nodiscard]] ast::Type parse_type(std::string_view text);

/// An expression parsed from `text`, written as Flink shows it in DESCRIBE: on one line, with keywords in capitals
/// and columns in backquotes. Parsing the result gives the same expression.
[[nodiscard]] std::string normalized_sql(const ast::Expr& expression, std::string_view text);

}  // namespace weir
