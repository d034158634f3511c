#include <string>

#include <fmt/core.h>

#include "tests/sql/planner/planning.hpp"

namespace weir::testing {

TEST_CASE("a reader is asked only for the columns in use, and for watermarks only if time is used") {
  const std::string plan = Planning().explain("SELECT auction FROM (SELECT * FROM bid) WHERE price > 10");
  CHECK(shown(plan) == having("fields=[auction, price], changelogMode"));
}

TEST_CASE("constants are folded") { CHECK(shown(Planning().explain("SELECT price + 6 * 7 FROM bid")) == having("42")); }

TEST_CASE("filters go below a join, and its equalities become the shuffle keys") {
  Planning planning;
  const std::string query =
      "SELECT p.name FROM auction a, person p WHERE p.id = a.seller AND a.category = 11 AND p.state = 'AZ'";
  CHECK(planning.outline(query) == "Join Exchange Calc Source Exchange Calc Source");
  CHECK(shown(planning.explain(query)) == having("hash[seller]"));
}

TEST_CASE("an equality that every branch of an OR holds is a join key") {
  const std::string plan = Planning().explain(
      "SELECT a.id FROM auction a, bid b WHERE (a.id = b.auction AND b.price > a.reserve) OR (a.id = b.auction AND "
      "a.category = 1)");
  CHECK(shown(plan) == having("hash[auction]"));
}

TEST_CASE("an outer join whose padding is filtered out is an inner join") {
  Planning planning;
  const std::string join = "SELECT a.id FROM auction a LEFT JOIN bid b ON a.id = b.auction WHERE ";
  CHECK(shown(planning.explain(join + "b.price > 5")) == having("type=inner"));
  CHECK(shown(planning.explain(join + "b.price IS NULL")) == having("type=left"));
  CHECK(shown(planning.explain(join + "COALESCE(b.price, 9) > 5")) == having("type=left"));
}

TEST_CASE("a table that is read twice is read once, with the columns of both") {
  const std::string plan = Planning().explain("SELECT a.price, b.url FROM bid a JOIN bid b ON a.auction = b.bidder");
  CHECK(shown(plan) == having("fields=[auction, bidder, price, url]"));
  CHECK(shown(plan) == having("Reused"));
}

TEST_CASE("scans of a partitioned table are shared only if they need the same partitions") {
  Planning planning(
      "CREATE TABLE visits (id INT, site STRING) PARTITIONED BY (site) "
      "WITH ('connector' = 'filesystem', 'path' = 'tests/sql', 'format' = 'csv')");
  const std::string first =
      "SELECT id FROM visits WHERE site = 'a' AND id > 1 UNION ALL SELECT -id FROM visits WHERE site = ";
  CHECK(shown(planning.explain(first + "'b'")) == having("partitions=[site = 'b']"));
  CHECK(planning.outline(first + "'a'") == "Union Calc Source Calc Reused");
}

TEST_CASE("equal subqueries draw their own random numbers") {
  CHECK(Planning().outline("SELECT RAND() FROM bid UNION ALL SELECT RAND() FROM bid") ==
        "Union Calc Source Calc Reused");
}

TEST_CASE("views that each use the one before twice are planned in linear time") {
  std::string doubled_rows = "WITH v0 AS (SELECT price FROM bid)";
  std::string doubled_terms = doubled_rows;
  for (int i = 1; i <= 40; ++i) {
    doubled_rows += fmt::format(
        ", v{0} AS (SELECT * FROM v{1} WHERE price > {0} UNION ALL SELECT * FROM v{1} WHERE price < {0})", i, i - 1);
    doubled_terms += fmt::format(", v{} AS (SELECT price + price AS price FROM v{})", i, i - 1);
  }
  CHECK(Planning().explain(doubled_rows + " SELECT * FROM v40").size() < 100'000);
  CHECK(Planning().explain(doubled_terms + " SELECT * FROM v40 WHERE price > 0").size() < 100'000);
}

TEST_CASE("rows are not shuffled again by the key that they are already divided by") {
  CHECK(Planning().outline("SELECT a.id, COUNT(*) FROM auction a JOIN bid b ON a.id = b.auction GROUP BY a.id") ==
        "GroupAggregate Join Exchange Source Exchange Source");
}

TEST_CASE("at parallelism 1 nothing is shuffled") {
  CHECK(Planning("SET 'parallelism.default' = '1'").outline("SELECT auction, COUNT(*) FROM bid GROUP BY auction") ==
        "GroupAggregate Source");
}

TEST_CASE("rows are aggregated before the shuffle only where that leaves the changelog alone") {
  const std::string query = "SELECT auction, COUNT(*) FROM bid GROUP BY auction";
  const std::string two_phases = "GroupAggregate Exchange LocalGroupAggregate Source";
  CHECK(Planning().outline(query) == "GroupAggregate Exchange Source");
  CHECK(Planning(mini_batches).outline(query) == two_phases);
  CHECK(Planning(batch_mode).outline(query) == two_phases);
  CHECK(Planning(mini_batches).outline("SELECT auction, LAST_VALUE(price) FROM bid GROUP BY auction") ==
        "GroupAggregate Exchange Source");
}

}  // namespace weir::testing
