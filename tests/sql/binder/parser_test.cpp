#include <string>
#include <tuple>
#include <vector>

#include <doctest/doctest.h>

#include <weir/sql/parser/limits.hpp>
#include <weir/sql/parser/parser.hpp>
#include <weir/sql/parser/script.hpp>

#include "tests/sql/binder/repeated.hpp"

namespace weir {
namespace {

/// The tree in prefix form.
std::string shape_of(const ast::Expr& expression) {
  if (expression.kind == ast::ExprKind::column) return expression.path.to_string();
  if (expression.arguments.empty()) return expression.text;
  std::string shape = "(" + expression.text;
  for (const ast::ExprPtr& argument : expression.arguments) shape += " " + shape_of(*argument);
  return shape + ")";
}

std::string shape(std::string_view sql) { return shape_of(*parse_expression(sql)); }

std::string syntax_error(std::string_view sql) {
  try {
    std::ignore = parse_statement(sql);
  } catch (const Mistake& mistake) {
    return show_mistake(mistake, sql);
  }
  return "no error";
}

std::string normalized(std::string_view sql) { return normalized_sql(*parse_expression(sql), sql); }

TEST_CASE("a script is cut at the semicolons outside quotes and comments") {
  const auto statements =
      split_script("\xEF\xBB\xBFSELECT ';' -- a;\n, `;` /* ; */;;\n\n-- only ' a comment\nSELECT 2");
  REQUIRE(statements.size() == 2);
  CHECK(statements[0].text == "SELECT ';' -- a;\n, `;`");
  CHECK(statements[1].text == "SELECT 2");
  CHECK(statements[1].first_line == 5);
}

TEST_CASE("a statement set stays one statement in both spellings") {
  const std::string body = "INSERT INTO a SELECT CASE WHEN x THEN 1 END; INSERT INTO b VALUES (1); END; SELECT 1;";
  for (const std::string opening : {"execute statement set begin ", "BEGIN STATEMENT SET; "}) {
    const auto statements = split_script(opening + body);
    REQUIRE(statements.size() == 2);
    CHECK(std::get<ast::Inserts>(parse_statement(statements[0].text)).inserts.size() == 2);
  }
}

TEST_CASE("a prompt waits for the semicolon that ends a statement") {
  for (const char* typed : {"", "-- note", "SELECT 1;", "SELECT 1; -- done"}) CHECK(is_complete_script(typed));
  for (const char* typed : {"SELECT 1", "SELECT ';", "SELECT 1 -- ;", "SELECT 1; /* ;", "SELECT 1; SELECT",
                            "BEGIN STATEMENT SET; INSERT INTO a VALUES (1);"}) {
    CHECK_FALSE(is_complete_script(typed));
  }
}

TEST_CASE("operators bind as in Flink") {
  CHECK(shape("a + b * c - d") == "(- (+ a (* b c)) d)");
  CHECK(shape("NOT a = b OR c AND d AND e") == "(OR (NOT (= a b)) (AND c d e))");
  CHECK(shape("a + 1 > b IS NULL") == "(IS NULL (> (+ a 1) b))");
  CHECK(shape("a BETWEEN 1 AND 2 AND b") == "(AND (BETWEEN a 1 2) b)");
  CHECK(shape("a NOT LIKE b || c ESCAPE d") == "(NOT (LIKE a (|| b c) d))");
  CHECK(shape("a > ALL (1, 2)") == "(NOT (<= a 1 2))");
  CHECK(shape("-a[1].b * -2") == "(* (- (b (ITEM a 1))) -2)");
  CHECK(shape("(a, b) IN ((1, 2))") == "(= (ROW a b) (ROW 1 2))");
}

TEST_CASE("literals lose their quotes and escapes") {
  CHECK(shape("'it''s'") == "it's");
  CHECK(shape("U&'\\00e9\\D83D\\DE00\\+01F600'") == "é😀😀");
  CHECK(shape("E'a\\tb\\'\\101'") == "a\tb'A");
  CHECK(shape("x'4142'") == "AB");
  CHECK(shape("'one'\n'two'") == "onetwo");
  for (const char* bad : {"SELECT x'414'", "SELECT U&'\\D83D'", "SELECT U&'\\12'", "SELECT 'one' 'two'"}) {
    CHECK(syntax_error(bad) != "no error");
  }
}

TEST_CASE("a syntax error shows its line with a caret") {
  CHECK(syntax_error("SELECT é\nFROM t WHERE é > 1 GRUOP BY a") ==
        "syntax error: expected the end of the statement, but found 'GRUOP'. Did you mean 'GROUP'?\n"
        "line 2, column 20:\n"
        "  FROM t WHERE é > 1 GRUOP BY a\n"
        "                     ^^^^^");
}

TEST_CASE("a syntax error names the remedy") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"SELECT a FORM t", "Did you mean 'FROM'?"},
      {"SELCT 1", "Did you mean 'SELECT'?"},
      {"SELECT value FROM t", "write `value`"},
      {"SELECT \"a\" FROM t", "backquotes"},
      {"SELECT a::INT FROM t", "CAST(value AS type)"},
      {"SELECT 'open", "never closed"},
      {"SELECT 'caf\xE9'", "not UTF-8"},
      {"CREATE TABLE t (a STRNG)", "Did you mean 'STRING'?"},
      {"CREATE TABLE t (a INT PRIMARY KEY)", "NOT ENFORCED"},
      {"DELETE FROM t", "DELETE is not supported"},
      {"WITH RECURSIVE r AS (SELECT 1) SELECT 1", "WITH RECURSIVE is not supported"},
      {"CREATE FUNCTION f AS 'a.B'", "CREATE FUNCTION is not supported"},
  };
  for (const auto& entry : cases)
    CHECK_MESSAGE(syntax_error(entry.first).find(entry.second) != std::string::npos, syntax_error(entry.first));
}

TEST_CASE("an error in a long line shows only its surroundings") {
  CHECK(syntax_error("SELECT " + repeated("1, ", 10'000) + "FROM " + repeated("t, ", 10'000)).size() < 500);
}

TEST_CASE("an expression is written back in one form that parses the same") {
  CHECK(normalized("ts-interval '5' second") == "`ts` - INTERVAL '5' SECOND");
  CHECK(normalized("cast( r . x as array<int> ) [ 1 ] /* c */ + - -a") ==
        "CAST(`r`.`x` AS ARRAY<INTEGER>)[1] + - -`a`");
  for (const char* sql :
       {"(a + b) * c", "((a))", "CASE WHEN (a) THEN -1 END", "a IN (1,2) AND NOT(b)", "'x'\n'y' || `a``b`"}) {
    CHECK(shape(normalized(sql)) == shape(sql));
  }
}

TEST_CASE("nesting past the limit is refused, in whatever form") {
  constexpr std::size_t depth = 100'000;
  for (const char* opening :
       {"(", "f(", "NOT ", "- ", "CASE WHEN ", "ARRAY[", "a[", "(SELECT ", "EXISTS (SELECT ", "a + ", "CAST(", "a IN (",
        "INTERVAL ", "f(x => ", "f() OVER (ORDER BY ", "a = NOT ", "f(TABLE t FOR SYSTEM_TIME AS OF "}) {
    CHECK_MESSAGE(
        syntax_error("SELECT " + repeated(opening, depth) + "a").find("nested too deeply") != std::string::npos,
        opening);
  }
  for (const std::string& sql :
       {"SELECT * FROM " + repeated("(", depth), "SELECT * FROM " + repeated("t, ", depth) + "t",
        "SELECT a" + repeated(" IS NULL", depth), "SELECT a[1]" + repeated(".b", depth), repeated("WITH a AS (", depth),
        "SELECT 1" + repeated(" UNION SELECT 1 EXCEPT SELECT 1", depth),
        "SELECT 1 GROUP BY " + repeated("GROUPING SETS (", depth), "CREATE TABLE t (a " + repeated("ARRAY<", depth),
        "CREATE TABLE t (a INT" + repeated(" ARRAY", depth)}) {
    CHECK_MESSAGE(syntax_error(sql).find("nested too deeply") != std::string::npos, sql.substr(0, 40));
  }
  CHECK(syntax_error(std::string(sql_limits::statement_bytes + 1, ' ')).find("limit is 16 MiB") != std::string::npos);
}

}  // namespace
}  // namespace weir
