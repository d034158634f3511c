#include <string>

#include "tests/sql/planner/planning.hpp"

namespace weir::testing {
namespace {

const std::string tumbling_bids = "TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))";

std::string ranked(const std::string& window, const std::string& from, const std::string& condition) {
  return "SELECT auction, price FROM (SELECT *, ROW_NUMBER() OVER (" + window + ") AS rn FROM " + from + ") WHERE " +
         condition;
}

}  // namespace

TEST_CASE("a filter on a rank picks the operator that keeps least") {
  Planning planning;
  CHECK(planning.outline(ranked("PARTITION BY auction ORDER BY price", "bid", "rn <= 3")) == "TopN Exchange Source");
  CHECK(planning.outline(ranked("PARTITION BY auction ORDER BY ts DESC", "bid", "1 = rn")) ==
        "Calc Deduplicate Exchange Source");
  CHECK(shown(planning.outline(ranked("PARTITION BY window_start, window_end ORDER BY price", tumbling_bids,
                                      "rn < 3"))) == having("WindowTopN"));
}

TEST_CASE("an aggregation of windows never copies rows into them, and one of its results waits for the same windows") {
  const std::string counts =
      "SELECT window_start, window_end, auction, COUNT(*) AS n "
      "FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)) GROUP BY window_start, "
      "window_end, auction";
  Planning planning;
  CHECK(planning.outline(counts) == "Calc WindowAggregate Exchange LocalWindowAggregate Source");
  CHECK(planning.explain("SELECT MAX(n) FROM (" + counts + ") GROUP BY window_start, window_end")
            .find("GroupAggregate") == std::string::npos);
}

TEST_CASE("a join is an interval join only if both ends are bounded by time attributes") {
  Planning planning;
  const std::string join = "SELECT a.id FROM auction a JOIN bid b ON a.id = b.auction AND b.ts >= a.ts AND ";
  CHECK(planning.outline(join + "a.ts + INTERVAL '1' HOUR > b.ts").starts_with("IntervalJoin"));
  CHECK(planning.outline(join + "b.ts <= a.closes").starts_with("Join"));
}

TEST_CASE("-U rows are made only for consumers that need them") {
  Planning planning;
  const std::string counts = "SELECT auction, COUNT(*) AS n FROM bid GROUP BY auction";
  const std::string retracting = "select=[COUNT(*)], changelogMode=[I,UB,UA]";
  const std::string upserting = "select=[COUNT(*)], changelogMode=[I,UA]";
  CHECK(shown(planning.explain(counts)) == having(retracting.c_str()));
  CHECK(shown(planning.explain("INSERT INTO pairs " + counts)) == having(upserting.c_str()));
  CHECK(shown(planning.explain("INSERT INTO pairs " + counts + " HAVING COUNT(*) < 3")) == having(retracting.c_str()));
  CHECK(shown(planning.explain("INSERT INTO pairs SELECT n, SUM(auction) FROM (" + counts + ") GROUP BY n")) ==
        having(retracting.c_str()));
}

TEST_CASE("changes are put in order before a keyed sink only if they are not already upserts by its key") {
  Planning planning;
  const auto materializes = [&](const std::string& columns) {
    return planning.outline("INSERT INTO keyed SELECT " + columns + " FROM bid GROUP BY auction")
               .find("UpsertMaterialize") != std::string::npos;
  };
  CHECK_FALSE(materializes("auction, COUNT(*)"));
  CHECK(materializes("COUNT(*), auction"));
}

TEST_CASE("EXPLAIN marks state that grows without bound") {
  const auto grows = [](const std::string& settings, const std::string& query) {
    return Planning(settings).explain(query).find("grows without bound") != std::string::npos;
  };
  const std::string counts = "SELECT auction, COUNT(*) FROM bid GROUP BY auction";
  CHECK(grows("", counts));
  CHECK_FALSE(grows("SET 'table.exec.state.ttl' = '1 h'", counts));
  CHECK_FALSE(grows("", "SELECT COUNT(*) FROM bid"));
  CHECK_FALSE(grows("", "SELECT COUNT(*) FROM " + tumbling_bids + " GROUP BY window_start, window_end, auction"));
}

TEST_CASE("a refusal names what gives the updates") {
  CHECK_THROWS_WITH(Planning().explain("SELECT SUM(price) OVER (ORDER BY ts) FROM (SELECT *, ROW_NUMBER() OVER "
                                       "(PARTITION BY auction ORDER BY ts DESC) AS rn FROM bid) WHERE rn = 1"),
                    having("from Deduplicate(partitionBy=[auction]"));
}

TEST_CASE("an edit keeps the name of the state that it leaves unchanged") {
  Planning planning;
  const std::string insert = "INSERT INTO pairs SELECT auction, SUM(price) FROM bid WHERE bidder > 5 GROUP BY auction";
  for (const char* kind : {"Source", "GroupAggregate", "Sink(table=pairs"}) {
    const std::string before = planning.uid(insert, kind);
    CHECK_FALSE(before.empty());
    CHECK(planning.uid("INSERT INTO pairs SELECT s * 2, a FROM (SELECT b.auction AS a, SUM(b.price) AS s FROM bid b "
                       "WHERE b.bidder > 5 GROUP BY b.auction)",
                       kind) == before);
    CHECK(
        planning.uid("EXECUTE STATEMENT SET BEGIN INSERT INTO more_pairs SELECT CHAR_LENGTH(url), YEAR(ts) FROM bid; " +
                         insert + "; END",
                     kind) == before);
    CHECK(Planning("SET 'parallelism.default' = '1'").uid(insert, kind) == before);
    CHECK(Planning(mini_batches).uid(insert, kind) == before);
  }
}

TEST_CASE("an edit that changes what state means changes its name") {
  Planning planning;
  const auto uid = [&](const std::string& query) { return planning.uid(query, "GroupAggregate"); };
  const std::string before = uid("SELECT auction, SUM(price) FROM bid WHERE bidder > 5 GROUP BY auction");
  CHECK(uid("SELECT auction, MAX(price) FROM bid WHERE bidder > 5 GROUP BY auction") != before);
  CHECK(uid("SELECT auction, SUM(bidder) FROM bid WHERE bidder > 5 GROUP BY auction") != before);
  CHECK(uid("SELECT auction, SUM(price + 1) FROM bid WHERE bidder > 5 GROUP BY auction") != before);
  CHECK(uid("SELECT auction, SUM(price) FROM bid WHERE bidder > 6 GROUP BY auction") != before);
  CHECK(uid("SELECT price, SUM(auction) FROM bid WHERE bidder > 5 GROUP BY price") != before);
  CHECK(uid("SELECT auction, SUM(price) FROM bid /*+ OPTIONS('number-of-rows' = '20') */ WHERE bidder > 5 GROUP BY "
            "auction") == before);
}

TEST_CASE("a new twin of an operator does not take its state") {
  Planning planning;
  const std::string counts =
      " SELECT auction, COUNT(*) FROM bid /*+ OPTIONS('number-of-rows' = '20') */ GROUP BY auction;";
  const std::string twin = "INSERT INTO more_pairs SELECT auction, COUNT(*) FROM bid GROUP BY auction;";
  CHECK(planning.uid("EXECUTE STATEMENT SET BEGIN " + twin + "INSERT INTO pairs" + counts + " END", "GroupAggregate") !=
        planning.uid("INSERT INTO pairs" + counts, "GroupAggregate"));
}

}  // namespace weir::testing
