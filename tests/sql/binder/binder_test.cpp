#include <fstream>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <weir/sql/parser/lexer.hpp>

#include "tests/sql/binder/binding_session.hpp"
#include "tests/sql/binder/repeated.hpp"

namespace weir {
namespace {

std::string schema_text(const PlanPtr& plan) {
  std::string text;
  for (const Field& field : plan->fields)
    text += (text.empty() ? "" : ", ") + field.name + " " + field.type.to_string();
  return text;
}

template <typename Operation>
void collect_nodes(const PlanPtr& plan, std::set<const PlanNode*>& seen, std::vector<const Operation*>& found) {
  if (!seen.insert(plan.get()).second) return;
  if (const auto* operation = plan->as<Operation>()) found.push_back(operation);
  for (const PlanPtr& input : plan->inputs) collect_nodes(input, seen, found);
}

/// The distinct nodes of one kind. They live as long as the plan.
template <typename Operation>
std::vector<const Operation*> nodes_in(const PlanPtr& plan) {
  std::set<const PlanNode*> seen;
  std::vector<const Operation*> found;
  collect_nodes(plan, seen, found);
  return found;
}

std::string first_text(const BoundStatement& statement) {
  return std::string(std::get<BoundRows>(statement).rows.at(0).at(0).as<std::string_view>());
}

void check_errors(BindingSession& session, const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& entry : cases) {
    const std::string message = session.error(entry.first);
    CHECK_MESSAGE(message.find(entry.second) != std::string::npos, entry.first.substr(0, 200), " gave ", message);
  }
}

TEST_CASE_FIXTURE(BindingSession, "an unknown name is shown at its line of the script, with the nearest one") {
  CHECK(error("SELECT 1;\n\nSELECT k,\n  t.tss FROM t") ==
        "table 't' has no column 'tss'. Did you mean 'ts'?\nline 4, column 5:\n    t.tss FROM t\n      ^^^");
}

TEST_CASE_FIXTURE(BindingSession, "a mistake in a query names its cause") {
  check_errors(*this, {
                          {"SELECT r.c FROM t", "no field 'c'"},
                          {"SELECT SUMM(k) FROM t", "Did you mean 'SUM'?"},
                          {"SELECT k FROM t, u", "ambiguous"},
                          {"SELECT 1 FROM t, t", "two tables named 't'"},
                          {"SELECT k AS n FROM t GROUP BY n", "cannot see an alias"},
                          {"SELECT v, COUNT(*) FROM t GROUP BY 1", "not a position"},
                          {"SELECT * FROM u GROUP BY k, p", "'w' is neither"},
                          {"SELECT (SELECT MAX(w) FROM u WHERE u.p = t.v) FROM t GROUP BY k", "'v' is neither"},
                          {"SELECT SUM(MAX(k)) FROM t", "another aggregate"},
                          {"SELECT k FROM t WHERE RANK() OVER (ORDER BY k) = 1", "QUALIFY"},
                          {"SELECT RANK() FROM t", "needs an OVER"},
                          {"SELECT SUM(k) OVER w FROM t WINDOW w AS (w)", "defined by itself"},
                          {"SELECT SUM(k) OVER (ORDER BY v RANGE 1 PRECEDING) FROM t", "cannot be measured"},
                          {"SELECT DISTINCT k FROM t ORDER BY v", "with DISTINCT"},
                          {"SELECT k FROM t ORDER BY 2", "names no column"},
                          {"SELECT k FROM t WHERE k", "needs a BOOLEAN"},
                          {"SELECT k FROM t WHERE k IN (SELECT * FROM u)", "must give 1 column"},
                          {"SELECT GROUPING(v) FROM t GROUP BY ROLLUP (k)", "GROUPING"},
                          {"SELECT k FROM t UNION SELECT xs FROM t", "no common type"},
                          {"SELECT * FROM t, UNNEST(k)", "UNNEST needs"},
                          {"SELECT * FROM t FULL JOIN UNNEST(xs) AS x ON TRUE", "inner, cross or left"},
                          {"SELECT * FROM TABLE(HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY))", "SIZE is missing"},
                          {"SELECT * FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MONTH))", "days, hours"},
                          {"SELECT TUMBLE_END(ts, INTERVAL '2' DAY) FROM t GROUP BY TUMBLE(ts, INTERVAL '1' DAY)",
                           "same arguments"},
                          {"SELECT /*+ STATE_TTL('x' = '1d') */ * FROM t", "not in FROM"},
                      });
}

TEST_CASE_FIXTURE(BindingSession, "a mistake in a definition or an INSERT names its cause") {
  check_errors(*this,
               {
                   {"CREATE TABLE x (a INT, b AS a + 1, c AS b)", "column 'b' is not in FROM"},
                   {"CREATE TABLE x (a TIMESTAMP, WATERMARK FOR a AS a)", "precision 0 to 3"},
                   {"CREATE TABLE x (a AS 1, PRIMARY KEY (a) NOT ENFORCED)", "computed or metadata"},
                   {"CREATE TABLE x (a DECIMAL(39))", "38"},
                   {"CREATE TABLE x (k INT) LIKE t", "already has a column 'k'"},
                   {"CREATE TABLE x WITH ('connector' = 'print') LIKE t (INCLUDING OPTIONS)", "OVERWRITING OPTIONS"},
                   {"CREATE TABLE nowhere.x (a INT)", "no database 'nowhere'"},
                   {"CREATE VIEW x (a) AS SELECT 1, 2", "names 1 columns"},
                   {"ALTER TABLE t DROP ts", "the watermark needs"},
                   {"ALTER TABLE u DROP p", "need the physical column 'p'"},
                   {"ALTER TABLE t RENAME TO u", "already exists"},
                   {"DROP TEMPORARY TABLE t", "not temporary"},
                   {"DROP DATABASE default_database", "not empty"},
                   {"INSERT INTO u (w) VALUES (1)", "'k' of table 'u' is NOT NULL"},
                   {"INSERT INTO u (k, k) VALUES (1, 2)", "twice"},
                   {"INSERT INTO u PARTITION (w = 1) VALUES (1, 'a')", "not partitioned by 'w'"},
               });
  CHECK(catalog.list("default_catalog", "default_database").size() == 2);
  CHECK(plan("SELECT * FROM t")->width() == 5);
}

TEST_CASE_FIXTURE(BindingSession, "outer joins and grouping sets make columns nullable") {
  CHECK(schema_text(plan("SELECT a.k, b.k, b.k + 1 FROM u a LEFT JOIN u b ON a.w = b.w")) ==
        "k INT NOT NULL, k0 INT, EXPR$2 INT");
  CHECK(schema_text(plan("SELECT k, k + 1 AS n, COUNT(*) FROM u GROUP BY CUBE (k)")) ==
        "k INT, n INT, EXPR$2 BIGINT NOT NULL");
  CHECK(schema_text(plan("SELECT t.r.*, r.a FROM t")) == "a INT, b STRING, a0 INT");
}

TEST_CASE_FIXTURE(BindingSession, "a subquery that is correlated by equality becomes one join") {
  const PlanPtr semi = plan("SELECT v FROM t WHERE NOT EXISTS (SELECT t.v FROM u WHERE u.k = t.k AND w > 0)");
  REQUIRE(nodes_in<logical::Join>(semi).size() == 1);
  CHECK(nodes_in<logical::Join>(semi).front()->type == JoinType::anti);
  CHECK(nodes_in<logical::Aggregate>(semi).empty());
  const PlanPtr scalar = plan("SELECT (SELECT COUNT(*) + 1 FROM u WHERE u.k = t.k + 1) FROM t");
  CHECK(nodes_in<logical::Join>(scalar).size() == 1);
  CHECK(nodes_in<logical::Aggregate>(scalar).size() == 1);
}

TEST_CASE_FIXTURE(BindingSession, "a table in a list waits until an equality links it to those before it") {
  const PlanPtr joined = plan("SELECT * FROM (SELECT 1 AS a), (SELECT 2 AS b), (SELECT 3 AS c) WHERE a = c AND c = b");
  CHECK(schema_text(joined) == "a INT NOT NULL, b INT NOT NULL, c INT NOT NULL");
  CHECK(schema_text(joined->input()) == "a INT NOT NULL, c INT NOT NULL, b INT NOT NULL");
}

TEST_CASE_FIXTURE(BindingSession, "equal aggregates are computed once, and so are WITH queries and views") {
  const PlanPtr grouped = plan("SELECT SUM(k), sum(t.k) + 1 FROM t GROUP BY v HAVING SUM(k) > 1");
  CHECK(nodes_in<logical::Aggregate>(grouped).front()->calls.size() == 1);
  run("CREATE VIEW v0 AS SELECT k FROM t;" +
      repeated("CREATE VIEW v{1} AS SELECT k FROM v{0} UNION ALL SELECT k FROM v{0};", 40));
  CHECK(nodes_in<logical::SetOperation>(plan("WITH w AS (TABLE v40) SELECT * FROM w a, w b")).size() == 40);
}

TEST_CASE_FIXTURE(BindingSession, "a view keeps its columns and its database, and says when it is broken") {
  run("CREATE VIEW everything AS (SELECT * FROM u); ALTER TABLE u ADD extra INT FIRST; CREATE DATABASE other; USE "
      "other");
  CHECK(schema_text(plan("WITH u AS (SELECT 1) SELECT * FROM default_database.everything")) ==
        "k INT NOT NULL, w DOUBLE, p STRING");
  check_errors(*this, {{"USE default_database; DROP TABLE u; TABLE everything", "view 'everything' cannot be used"},
                       {"CREATE TEMPORARY VIEW t AS SELECT * FROM t; TABLE t", "defined by itself"}});
}

TEST_CASE_FIXTURE(BindingSession, "an option takes its value from the environment only when it is used") {
  run("CREATE TABLE s (a INT) WITH ('password' = '<${env:SECRET}> $${env:SECRET} ${other}')");
  const PlanPtr read = plan("TABLE s");
  CHECK(nodes_in<logical::Scan>(read).front()->table->options.at("password") == "<s3cr3t> ${env:SECRET} ${other}");
  CHECK(first_text(run("SHOW CREATE TABLE s")).find("s3cr3t") == std::string::npos);
  check_errors(*this, {{"TABLE s /*+ OPTIONS('user' = '${env:NOBODY}') */", "NOBODY, which is not set"}});
}

TEST_CASE_FIXTURE(BindingSession, "what SHOW CREATE gives makes the same table again") {
  run("CREATE TABLE `a``b` (`select` INT COMMENT 'it''s', m STRING METADATA FROM 'x' VIRTUAL, r ROW<`a b` INT NOT "
      "NULL>, "
      "ts AS TO_TIMESTAMP_LTZ(`select`, 0), WATERMARK FOR ts AS ts, PRIMARY KEY (`select`) NOT ENFORCED) COMMENT 'c' "
      "DISTRIBUTED BY HASH(`select`) INTO 2 BUCKETS PARTITIONED BY (`select`) WITH ('k' = '''')");
  const std::string shown = first_text(run("SHOW CREATE TABLE `a``b`"));
  CHECK(first_text(run("DROP TABLE `a``b`;" + shown + "; SHOW CREATE TABLE `a``b`")) == shown);
}

TEST_CASE_FIXTURE(BindingSession, "CREATE TABLE AS SELECT puts declared columns first and leaves the catalog alone") {
  const auto bound = std::get<BoundInserts>(run("CREATE TABLE c (note STRING, k BIGINT) AS SELECT w, k FROM u"));
  CHECK(schema_text(bound.plans.front()->input()) == "note STRING, w DOUBLE, k BIGINT NOT NULL");
  CHECK(bound.new_table->columns.size() == 3);
  CHECK(catalog.find(bound.new_table->name) == nullptr);
}

/// Replaces, removes or inserts a few words, taking new ones from all the statements.
std::string mutated(const std::vector<std::vector<std::string>>& statements, std::mt19937& random) {
  const auto pick = [&](const auto& items) { return items.begin() + random() % items.size(); };
  std::vector<std::string> words = *pick(statements);
  for (auto edits = 1 + random() % 2; edits > 0 && words.size() > 1; --edits) {
    const auto kind = random() % 4;
    const auto place = words.begin() + random() % words.size();
    const std::string word = *pick(kind == 3 ? words : *pick(statements));
    if (kind == 0) words.erase(place);
    if (kind == 1) words.insert(place, word);
    if (kind >= 2) *place = word;
  }
  return fmt::format("{}", fmt::join(words, " "));
}

TEST_CASE_FIXTURE(BindingSession, "a damaged statement is bound or refused, and nothing worse") {
  std::ifstream corpus("tests/fuzz/sql_corpus/statements.sql");
  std::vector<std::vector<std::string>> statements;
  for (std::string line; std::getline(corpus, line);) {
    CHECK(BindingSession(*this).error(line) == "no error");
    std::vector<std::string>& words = statements.emplace_back();
    Lexer lexer(line);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next())
      words.emplace_back(text_of(token.span, line));
  }
  REQUIRE(statements.size() > 20);
  std::mt19937 random(1);
  for (int i = 0; i < 5'000; ++i) {
    const std::string statement = mutated(statements, random);
    CAPTURE(statement);
    const std::string message = BindingSession(*this).error(statement);
    REQUIRE((message == "no error" || message.find("\nline 1, column") != std::string::npos));
    REQUIRE_MESSAGE(message.find(".cpp") == std::string::npos, message);  // A failed assertion names its file.
  }
}

TEST_CASE_FIXTURE(BindingSession, "long lists are no nesting") {
  constexpr std::size_t columns = 5'000;
  run("CREATE TABLE wide (" + repeated("c{0} INT, d{0} AS c{0} + 1, ", columns / 2) + "last INT)");
  CHECK(plan("SELECT DISTINCT * FROM wide a JOIN wide b USING (last)")->width() == 2 * columns + 1);
  CHECK(plan("SELECT " + repeated("SUM(d{0}), ", columns / 2) + "last FROM wide GROUP BY last")->width() ==
        columns / 2 + 1);
  CHECK(plan("SELECT k FROM t WHERE k IN (" + repeated("{0}, ", 100'000) + "-1)")->width() == 1);
  CHECK(plan("SELECT k FROM t WHERE " + repeated("k <> {0} AND ", 5'000) + "TRUE")->width() == 1);
  CHECK(plan(repeated("SELECT {0} UNION ALL ", 5'000) + "SELECT k FROM t")->inputs.size() == 5'001);
}

TEST_CASE_FIXTURE(BindingSession, "a plan that would be too deep or too large is refused") {
  CHECK(plan("SELECT " + repeated("k + ", 990) + "k FROM t")->width() == 1);
  CHECK(plan(repeated("SELECT k + 1 AS k FROM (", 190) + "TABLE t" + repeated(")", 190))->width() == 1);
  check_errors(
      *this,
      {
          {"WITH w0 AS (SELECT 1 AS k)" + repeated(", w{1} AS (SELECT k + 1 AS k FROM w{0})", 2'000) + " TABLE w2000",
           "too deeply"},
          {"SELECT 1" + repeated(" EXCEPT SELECT 1", 2'000), "too deeply"},
          {"SELECT 1 FROM t WHERE TRUE" + repeated(" AND EXISTS (SELECT {0})", 2'000), "too deeply"},
          {"CREATE VIEW v0 AS TABLE t;" + repeated("CREATE VIEW v{1} AS TABLE v{0};", 210), "too deeply"},
          {"SELECT 1 FROM t GROUP BY CUBE (" + repeated("k + {0}, ", 60) + "k)", "grouping sets"},
      });
}

}  // namespace
}  // namespace weir
