#pragma once

#include <map>
#include <sstream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include <weir/sql.hpp>

namespace weir::testing {

/// A session with an auction's tables, at a parallelism that needs shuffles. It plans and never runs.
class Planning {
 public:
  explicit Planning(std::string_view settings = "") {
    tables_.execute_sql(R"(
      SET 'parallelism.default' = '2';
      SET 'table.local-time-zone' = 'UTC';
      CREATE TABLE person (id BIGINT, name STRING, email STRING, city STRING, state STRING, ts TIMESTAMP(3), note STRING,
        WATERMARK FOR ts AS ts - INTERVAL '4' SECOND) WITH ('connector' = 'datagen', 'number-of-rows' = '10');
      CREATE TABLE auction (id BIGINT, item STRING, blurb STRING, opening BIGINT, reserve BIGINT, ts TIMESTAMP(3),
        closes TIMESTAMP(3), seller BIGINT, category BIGINT, note STRING,
        WATERMARK FOR ts AS ts - INTERVAL '4' SECOND) WITH ('connector' = 'datagen', 'number-of-rows' = '10');
      CREATE TABLE bid (auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, ts TIMESTAMP(3),
        note STRING, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND) WITH ('connector' = 'datagen', 'number-of-rows' = '10');
      CREATE TABLE pairs (k BIGINT, v BIGINT) WITH ('connector' = 'blackhole');
      CREATE TABLE more_pairs LIKE pairs;
      CREATE TABLE keyed (PRIMARY KEY (k) NOT ENFORCED) LIKE pairs;)");
    tables_.execute_sql(settings);
  }

  std::string explain(const std::string& statement) {
    TableResult result = tables_.execute_sql("EXPLAIN " + statement);
    return (*result.begin()).get<std::string>(0);
  }

  /// The names of the plan's operators and exchanges, from the top down, with a space between them.
  std::string outline(const std::string& statement) {
    std::istringstream lines(explain(statement));
    std::string names;
    for (std::string line; std::getline(lines, line);) {
      const std::size_t start = line.find_first_not_of("+-: ");
      if (start != std::string::npos) names += (names.empty() ? "" : " ") + line.substr(start, line.find('(') - start);
    }
    return names;
  }

  /// The uid of the statement's first operator of this kind.
  std::string uid(const std::string& statement, std::string_view kind) {
    const std::vector<SqlJob> jobs = tables_.plan_script(statement, Sinks::real);
    for (const StreamNode& node : jobs.front().graph.nodes) {
      if (node.name.starts_with(kind)) return node.uid;
    }
    FAIL("no ", kind, " in ", statement);
    return {};
  }

 private:
  TableEnvironment tables_;
};

inline constexpr std::string_view mini_batches = R"(
  SET 'table.exec.mini-batch.enabled' = 'true';
  SET 'table.exec.mini-batch.allow-latency' = '2 s';
  SET 'table.exec.mini-batch.size' = '50000')";

inline constexpr std::string_view batch_mode = "SET 'execution.runtime-mode' = 'batch'";

/// `CHECK(text == having("part"))` shows the text when it fails.
inline doctest::Contains having(const char* part) { return doctest::Contains(part); }
inline doctest::String shown(const std::string& text) { return text.c_str(); }

}  // namespace weir::testing
