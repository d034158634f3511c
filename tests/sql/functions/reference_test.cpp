#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include <doctest/doctest.h>

#include <weir/sql.hpp>
#include <weir/sql/functions/registry.hpp>

namespace weir {
namespace {

std::string answer_to(const std::string& expression) {
  TableEnvironment tables;
  tables.configuration().set("table.local-time-zone", "UTC");
  std::string answer;
  for (const ResultRow& row : tables.execute_sql("SELECT " + expression)) answer += row.text(0);
  return answer;
}

}  // namespace

TEST_CASE("every function's example gives the result that the manual shows") {
  for (const FunctionHelp& function : FunctionRegistry::builtin_help()) {
    INFO(function.example);
    if (function.name != "CURRENT_WATERMARK") CHECK(answer_to(function.example) == function.result);
  }
}

TEST_CASE("the manual's page of functions is the registry's") {
  constexpr const char* path = "docs/sql-functions.md";
  if (std::getenv("WEIR_UPDATE_DOCS") != nullptr) std::ofstream(path) << FunctionRegistry::reference_markdown();
  std::ifstream page(path);
  const bool current = std::string(std::istreambuf_iterator<char>(page), {}) == FunctionRegistry::reference_markdown();
  CHECK_MESSAGE(current, "run this suite with WEIR_UPDATE_DOCS=1");
}

TEST_CASE("functions give the right value where Flink gives a wrong one") {
  CHECK(answer_to("CEIL(TIMESTAMP '2024-02-01 01:00:00' TO MONTH)") == "2024-03-01 00:00:00");
  CHECK(answer_to("TIMESTAMPDIFF(MONTH, TIMESTAMP '2024-02-29 13:00:00', TIMESTAMP '2024-01-29 14:00:00')") == "0");
  CHECK(answer_to("OVERLAY('tea' PLACING '#' FROM 2 FOR 0)") == "t#ea");
  CHECK(answer_to("ROUND(12.345, n) FROM (VALUES (1)) AS t (n)") == "12.300");
  CHECK(answer_to("TO_TIMESTAMP_LTZ(12.345, 0)") == "1970-01-01 00:00:12.345");
  CHECK(answer_to("CAST(TIMESTAMP '2024-02-29 13:45:07.5' AS TIME) = TIME '13:45:07'") == "TRUE");
  CHECK(answer_to("CAST('13:45:07.5' AS TIME(3)) > CAST('13:45:07.9' AS TIME)") == "TRUE");
  CHECK(answer_to("MAP[1, 'a', 1, 'b']") == "{1=b}");
  CHECK(answer_to("PRINTF('%10.2f|%.1e|%g', 12.345, 99.9e0, 0.5e0)") == "     12.35|1.0e+02|0.500000");
  CHECK(answer_to("TRY_CAST('2023-02-31' AS TIMESTAMP(0))") == "NULL");
  CHECK(answer_to("'[1] x' IS JSON") == "FALSE");
}

TEST_CASE("decimals that no one type holds are compared exactly") {
  CHECK(answer_to("CAST(1 AS DECIMAL(38, 2)) = CAST(1.001 AS DECIMAL(38, 6))") == "FALSE");
  CHECK(answer_to("CAST(1e37 AS DECIMAL(38, 0)) > CAST(0.5 AS DECIMAL(38, 38))") == "TRUE");
  CHECK(answer_to("CAST(1 AS DECIMAL(38, 0)) IN (1.2, 0.9)") == "FALSE");
}

TEST_CASE("a result that does not fit is an error that shows the values") {
  CHECK_THROWS_WITH(answer_to("ABS(-2147483647 - 1)"), doctest::Contains("overflow: -(-2147483648)"));
  CHECK_THROWS_WITH(answer_to("(-9223372036854775807 - 1) / -1"), doctest::Contains("overflow"));
  CHECK_THROWS_WITH(answer_to("ROUND(CAST(127 AS TINYINT), -1)"), doctest::Contains("ROUND(127, -1)"));
  CHECK_THROWS_WITH(answer_to("TIMESTAMPDIFF(SECOND, DATE '1900-01-01', DATE '2000-01-01')"),
                    doctest::Contains("overflow"));
  CHECK_THROWS_WITH(answer_to("TIMESTAMPADD(YEAR, 100000000, DATE '2000-01-01')"), doctest::Contains("overflow"));
  CHECK_THROWS_WITH(answer_to("1.5 % 0"), doctest::Contains("division by zero"));
  CHECK_THROWS_WITH(answer_to("REPEAT('ab', 2000000000)"), doctest::Contains("larger than 1 GB"));
}

TEST_CASE("patterns that invite backtracking are answered or refused, never left to run") {
  CHECK(answer_to("REGEXP(REPEAT('a', 60) || '!', '^(a+)+$')") == "FALSE");
  CHECK(answer_to("CHAR_LENGTH(REGEXP_EXTRACT(REPEAT('ab', 100000) || 'c', '((?:a|b)*)c', 1))") == "200000");
  CHECK(answer_to("REPEAT('a', 5000) LIKE REPEAT('%a', 100) || '%b'") == "FALSE");
  CHECK_THROWS_WITH(answer_to("REGEXP(REPEAT('a', 60) || '!', '^(a+)+\\1$')"),
                    doctest::Contains("too much backtracking"));
  CHECK_THROWS_WITH(answer_to("REPEAT('[', 100000) IS JSON"), doctest::Contains("1000 levels"));
}

TEST_CASE("what a pattern cannot mean is refused by name") {
  CHECK_THROWS_WITH(answer_to("REGEXP('a', '[a-z&&[^b]]')"), doctest::Contains("not supported"));
  CHECK_THROWS_WITH(answer_to("JSON_QUERY('[]', '$[?(@.a =~ /x/)]')"), doctest::Contains("not supported"));
  CHECK_THROWS_WITH(answer_to("DATE_FORMAT(NOW(), 'yyyy-MM-ddTHH')"), doctest::Contains("the letter T"));
  CHECK_THROWS_WITH(answer_to("CONVERT_TZ('2024-01-01 00:00:00', 'UTC', 'Mars')"), doctest::Contains("'Mars'"));
}

}  // namespace weir
