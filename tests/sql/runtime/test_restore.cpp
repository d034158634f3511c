#include <random>

#include <doctest/doctest.h>

#include <weir/sql/runtime/changelog.hpp>
#include <weir/sql/runtime/patterns/match.hpp>
#include <weir/sql/runtime/ranking/sort.hpp>

#include "tests/sql/runtime/row_driver.hpp"

namespace weir::testing {
namespace {

struct Workload {
  int inputs = 1;
  bool updating = false;
  bool keyed = true;
};

/// A seeded run of batches and watermarks. With `restarts`, the operator is restored and rescaled along the way.
Lines run_workload(const OperatorFactory& make, Workload workload, unsigned seed, bool restarts) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t limit) { return static_cast<std::int64_t>(random() % limit); };
  RowDriver driver(make, {.inputs = workload.inputs});
  std::array<std::vector<Sample>, 2> live;
  for (Timestamp now = 0; now < 300; now += 10) {
    const auto input = static_cast<int>(below(workload.inputs));
    std::vector<Sample> batch;
    for (std::int64_t rows = 1 + below(6); rows > 0; --rows) {
      if (workload.updating && !live[input].empty() && below(5) < 2) {
        const auto row = live[input].begin() + below(live[input].size());
        batch.push_back({row->key, row->value, row->time, RowKind::remove});
        live[input].erase(row);
      } else {
        const Timestamp time = now + below(3) * 10 + 1;
        batch.push_back({below(12) == 0 ? std::nullopt : std::optional(below(5)), below(20), time});
        live[input].push_back(batch.back());
      }
    }
    driver.send(batch, input);
    driver.watermark(now);
    if (restarts && now % 70 == 60) driver.restart(workload.keyed ? 1 + static_cast<int>(now / 70 + 2) % 3 : 1);
  }
  return sorted(driver.finish());
}

void check_restores(const OperatorFactory& make, Workload workload = {}) {
  std::size_t lines = 0;
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const Lines straight = run_workload(make, workload, seed, false);
    CHECK(run_workload(make, workload, seed, true) == straight);
    lines += straight.size();
  }
  CHECK(lines > 0);
}

constexpr std::array all_join_types{JoinType::inner, JoinType::left, JoinType::right,
                                    JoinType::full,  JoinType::semi, JoinType::anti};

}  // namespace

TEST_CASE("regular joins give the same changes across restores and rescaling") {
  for (const JoinType type : all_join_types) {
    CAPTURE(type);
    for (const bool updating : {false, true}) {
      check_restores(make_regular_join({join_of(type, !updating)}), {2, updating});
      check_restores(make_regular_join({join_of(type, !updating, left_value_is_less())}), {2, updating});
    }
  }
  JoinSpec not_in = join_of(JoinType::anti, false);
  not_in.left.key = not_in.right.key = {key_column, value_column};
  check_restores(make_regular_join({.join = not_in, .null_aware = true}), {2, true});
}

TEST_CASE("joins in time give the same rows across restores and rescaling") {
  for (const JoinType type : all_join_types) {
    CAPTURE(type);
    check_restores(make_window_join({join_of(type), time_column, time_column}), {2});
  }
  check_restores(make_interval_join({join_of(JoinType::full), time_column, time_column, -15, 25}), {2});
  check_restores(make_temporal_join({join_of(JoinType::left), time_column, time_column}), {2});
}

TEST_CASE("ranking gives the same changes across restores and rescaling") {
  for (const RankFunction function : {RankFunction::row_number, RankFunction::rank, RankFunction::dense_rank}) {
    CAPTURE(function);
    check_restores(make_top_n({rank_of(3, function)}));
    check_restores(make_top_n({.rank = rank_of(3, function), .append_only = false}), {.updating = true});
    check_restores(make_window_top_n({rank_of(2, function), time_column}));
  }
  check_restores(make_top_n({rank_of(1)}));
  for (const bool keep_last : {false, true}) {
    check_restores(make_deduplicate({sample_types(), {key_column}, std::nullopt, keep_last}));
    check_restores(make_deduplicate({sample_types(), {key_column}, time_column, keep_last}));
  }
}

TEST_CASE("upserts, limits and sorts give the same changes across restores") {
  check_restores(make_changelog_normalize({sample_types(), {key_column}}), {.updating = true});
  check_restores(make_upsert_materialize({sample_types(), {key_column}}), {.updating = true});
  check_restores(make_limit({20, 40}), {.keyed = false});
  check_restores(make_time_sort({sample_types(), {{time_column}, {value_column}}}), {.keyed = false});
}

TEST_CASE("patterns give the same matches across restores and rescaling") {
  const ExprPtr value = make_column(value_column, DataType::bigint());
  const ExprPtr first = make_column(0, DataType::bigint());
  const ExprPtr current = make_column(1, DataType::bigint());
  MatchSpec spec{.types = sample_types(),
                 .partition = {key_column},
                 .order = {{time_column}},
                 .pattern = {{"A"}, {"B", nullptr, 0, std::nullopt, true}, {"C", make_call(">", {current, first})}},
                 .terms = {{.variable = 0, .arguments = {value}}, {.arguments = {value}}},
                 .measures = {first, current},
                 .within = Duration(90)};
  check_restores(make_match_recognize(spec));
}

TEST_CASE("state is not restored into rows of other types") {
  OperatorHarness before(make_top_n({rank_of(2)}));
  before.process(batch_of({{1, 5}}).copy());
  RankSpec changed = rank_of(2);
  changed.types[value_column] = DataType::decimal(10, 2);
  CHECK_THROWS_WITH_AS(OperatorHarness(make_top_n({changed}), {.restored = before.checkpoint()}),
                       doctest::Contains("DECIMAL(10, 2)"), PermanentError);
}

}  // namespace weir::testing
