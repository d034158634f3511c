#include <doctest/doctest.h>

#include <weir/sql/runtime/patterns/match.hpp>

#include "tests/sql/runtime/row_driver.hpp"

namespace weir::testing {
namespace {

ExprPtr term(std::size_t index) { return make_column(index, DataType::bigint()); }

/// Term 0 is the first value of the match, and term 1 the last.
MatchSpec match_of(std::vector<PatternVariable> pattern) {
  const ExprPtr value = make_column(value_column, DataType::bigint());
  return {.types = sample_types(),
          .order = {{time_column}},
          .pattern = std::move(pattern),
          .terms = {{.kind = MatchTerm::Kind::first, .arguments = {value}}, {.arguments = {value}}},
          .measures = {term(0), term(1)}};
}

PatternVariable any_rows(std::string name) { return {std::move(name), nullptr, 0, std::nullopt, true}; }

}  // namespace

TEST_CASE("a match waits for an earlier partial match, until WITHIN rules that out") {
  for (const bool processing_time : {false, true}) {
    MatchSpec spec = match_of({{"A"}, any_rows("B"), {"C", make_call(">", {term(1), term(0)})}});
    spec.within = Duration(100);
    spec.processing_time = processing_time;
    RowDriver driver(make_match_recognize(spec));
    auto pass_time = [&, now = Timestamp{0}](Timestamp millis) mutable {
      driver.advance_clock(Duration(millis));
      driver.watermark(now += millis);
    };
    driver.send({{0, 9, 0}});
    pass_time(5);
    driver.send({{0, 1, 10}, {0, 2, 20}});
    pass_time(94);
    CHECK(driver.take().empty());
    pass_time(1);
    CHECK(driver.take() == Lines{"+I 1 2"});
  }
}

TEST_CASE("in batch mode, rows that follow the last watermark are matched too") {
  RowDriver driver(make_match_recognize(match_of({{"A"}, {"B"}})), {.mode = RuntimeMode::batch});
  driver.send({{0, 2, 20}});
  driver.watermark(max_timestamp);
  driver.send({{0, 1, 10}});
  CHECK(driver.finish() == Lines{"+I 1 2"});
}

TEST_CASE("a condition does not fail on a row that is never tried against it") {
  const ExprPtr divides = make_call(">", {make_call("/", {make_integer(10), term(1)}), make_integer(1)});
  RowDriver driver(make_match_recognize(match_of({{"A", make_call("=", {term(1), make_integer(0)})}, {"B", divides}})));
  driver.send({{0, 0, 1}, {0, 2, 2}});
  CHECK(driver.finish() == Lines{"+I 0 2"});
}

TEST_CASE("a pattern whose partial matches explode is stopped with the remedy") {
  RowDriver driver(make_match_recognize(match_of({{"A"},
                                                  any_rows("B"),
                                                  any_rows("C"),
                                                  any_rows("D"),
                                                  any_rows("E"),
                                                  any_rows("F"),
                                                  any_rows("G"),
                                                  any_rows("H"),
                                                  {"Z", make_boolean(false)}})));
  driver.send(std::vector<Sample>(30));
  CHECK_THROWS_WITH_AS(driver.finish(), doctest::Contains("WITHIN"), PermanentError);
}

TEST_CASE("skipping to the first row of a match is an error, not an endless loop") {
  MatchSpec spec = match_of({{"A"}, {"B"}});
  spec.skip = MatchSkip::to_first;
  RowDriver driver(make_match_recognize(spec));
  driver.send(std::vector<Sample>(2));
  CHECK_THROWS_WITH_AS(driver.finish(), doctest::Contains("FIRST A"), PermanentError);
}

}  // namespace weir::testing
