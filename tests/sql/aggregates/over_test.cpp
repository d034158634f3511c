#include <tuple>

#include <doctest/doctest.h>

#include <weir/sql/runtime/aggregates/over_aggregate.hpp>

#include "tests/sql/aggregates/model.hpp"

namespace weir::testing::aggregates {
namespace {

using Bound = FrameBound::Kind;

/// The frame of `rows[current]`, where `rows` are in order of time within each key.
Sales model_frame(const Sales& rows, std::size_t current, const OverFrame& frame, bool descending = false) {
  const auto edge = [](const FrameBound& bound) -> std::int64_t {
    const std::array<std::int64_t, 5> edges{INT64_MIN, -bound.offset, 0, bound.offset, INT64_MAX};
    return edges[static_cast<std::size_t>(bound.kind)];
  };
  const auto same_key = [&](const Sale& row) { return row.key == rows[current].key; };
  std::int64_t position = -std::count_if(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(current), same_key);
  Sales members;
  for (const Sale& row : rows_where(rows, same_key)) {
    const std::int64_t distance = frame.rows ? position++ : (row.time - rows[current].time) * (descending ? -1 : 1);
    if (edge(frame.start) <= distance && distance <= edge(frame.end)) members.push_back(row);
  }
  return members;
}

Lines model_over(const Sales& rows, const std::vector<AggregateCall>& calls, const OverFrame& frame,
                 bool descending = false) {
  Lines lines;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    lines.push_back(
        fmt::format("+I {}|{}", spell_row(rows[row]), model_results(calls, model_frame(rows, row, frame, descending))));
  }
  return lines;
}

Rig streaming_rig(std::vector<AggregateCall> calls, OverFrame frame, TimeProgress progress = TimeProgress::watermarks,
                  Duration time_to_live = {}) {
  return {make_streaming_over(
              {Sale::types(), {Sale::key_column}, progress, Sale::time_column, frame, std::move(calls), time_to_live}),
          {Sale::key_column}};
}

Rig batch_rig(const std::vector<AggregateCall>& calls, OverFrame frame, bool descending = false) {
  BatchOverSpec spec{Sale::types(), {Sale::key_column}, {Sale::time_column}, descending, {}};
  for (const AggregateCall& call : calls) spec.calls.push_back({call, frame});
  return {make_batch_over(spec), {}};
}

OverFrame preceding(bool rows, std::int64_t offset) { return {rows, {Bound::preceding, offset}, {}}; }

/// Only the columns that OVER added.
Lines added_columns(Lines lines) {
  for (std::string& line : lines) {
    for (std::size_t column = 0; column < Sale::types().size(); ++column) line.erase(0, line.find('|') + 1);
  }
  return lines;
}

TEST_CASE("OVER in event time agrees with the model, through rescaling") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    OverFrame frame = preceding(seed % 2 == 0, dice.below(8));
    if (seed % 3 == 0) frame.start.kind = Bound::unbounded_preceding;
    const auto calls = seed % 8 < 4 ? calls_in_order() : calls_in_any_order();
    Rig rig = streaming_rig(calls, frame);
    Sales all;
    for (Timestamp now = 0; now < 60; now += dice.below(16)) {
      Sales batch;
      for (int left = 1 + dice.below(12); left > 0; --left)
        all.push_back(batch.emplace_back(dice.row(now + dice.below(15))));
      rig.add(batch);
      rig.watermark(now - 1);
      dice.perhaps_rescale(rig);
    }
    rig.finish();
    std::ranges::stable_sort(all, {}, &Sale::time);
    CHECK(sorted(rig.take()) == sorted(model_over(all, calls, frame)));
  }
}

TEST_CASE("OVER by a plain column keeps its results up to date, through rescaling") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const auto calls = seed % 2 == 0 ? calls_in_order() : calls_in_any_order();
    Rig rig(make_updating_over({Sale::types(), {Sale::key_column}, Sale::time_column, calls}), {Sale::key_column});
    Sales live;
    const auto with_times = [](Sales rows) {
      for (Sale& row : rows) row.time = row.amount.value_or(0) * 7 % 4;
      return rows;
    };
    for (int round = 0; round < 10; ++round) {
      rig.add(with_times(dice.changes(live, round > 2)));
      dice.perhaps_rescale(rig);
    }
    Sales rows = with_times(live);
    std::ranges::stable_sort(rows, {}, &Sale::time);
    CHECK(table_of(rig.take()) == table_of(model_over(rows, calls, {})));
    for (Sale& row : rows) row.kind = RowKind::remove;
    rig.add(rows);
    CHECK(rig.stored_bytes() == 0);
  }
}

TEST_CASE("OVER in batch mode agrees with the model for every kind of frame") {
  for (unsigned seed = 0; seed < 64; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const OverFrame frame{seed / 16 % 2 == 0,
                          {static_cast<Bound>(seed % 4), dice.below(5)},
                          {static_cast<Bound>(1 + seed / 4 % 4), dice.below(5)}};
    const bool descending = seed >= 32;
    const auto calls = dice.below(2) == 0 ? calls_in_order() : calls_in_any_order();
    Sales rows(40);
    for (Sale& row : rows) row = dice.row(dice.below(12));
    std::ranges::sort(rows, {}, [&](const Sale& row) { return std::pair(row.key, descending ? -row.time : row.time); });
    Rig rig = batch_rig(calls, frame, descending);
    for (std::span<const Sale> rest = rows; !rest.empty();) {
      const std::size_t count = 1 + dice.below(static_cast<int>(rest.size()));
      rig.add(batch_of(rest.first(count)));
      rest = rest.subspan(count);
    }
    rig.finish();
    CHECK(rig.take() == model_over(rows, calls, frame, descending));
  }
}

TEST_CASE("a wide frame over a long partition takes linear time") {
  constexpr int count = 30'000;
  Sales rows;
  for (int i = 0; i < count; ++i) rows.push_back(sale(1, i, i));
  const AggregateCall least = call_of("MIN", {Sale::amount_column});
  Rig rig = batch_rig({least}, preceding(true, count / 2));
  rig.add(rows);
  rig.finish();
  CHECK(added_columns({rig.take().back()}) == Lines{std::to_string(count / 2 - 1)});
}

TEST_CASE("rows that tie share a rank, in both modes") {
  const std::vector calls{call_of("ROW_NUMBER", {}), call_of("RANK", {}), call_of("DENSE_RANK", {}),
                          call_of("LAG", {Sale::amount_column}), call_of("COUNT", {})};
  for (const bool streaming : {true, false}) {
    Rig rig = streaming ? streaming_rig(calls, {}) : batch_rig(calls, {});
    rig.add({sale(1, 10, 1), sale(1, 20, 2), sale(1, 30, 2), sale(1, 40, 3), sale(2, 50, 3)});
    rig.finish();
    CHECK(added_columns(rig.take()) == Lines{"1|1|1|NULL|1", "2|2|2|10|3", "3|2|2|20|3", "4|4|3|30|4", "1|1|1|NULL|1"});
  }
}

TEST_CASE("LEAD and LAG can pass over NULLs") {
  std::vector calls{call_of("LAG", {Sale::amount_column}), call_of("LEAD", {Sale::amount_column})};
  for (AggregateCall& call : calls) call.nulls = NullTreatment::ignore;
  Sales rows{sale(1, 10, 1), sale(1, 0, 2), sale(1, 30, 3), sale(2, 40, 4)};
  rows[1].amount.reset();
  Rig rig = batch_rig(calls, {});
  rig.add(rows);
  rig.finish();
  CHECK(added_columns(rig.take()) == Lines{"NULL|30", "10|30", "10|NULL", "NULL|NULL"});
}

TEST_CASE("late rows are counted, and an idle partition of a range is forgotten") {
  Rig rig = streaming_rig({distinct(call_of("SUM", {Sale::amount_column}))}, preceding(false, 10));
  rig.add({sale(1, 1, 5)});
  rig.watermark(8);
  rig.add({sale(1, 2, 5), sale(1, 4, 6)});
  rig.watermark(100);
  CHECK(added_columns(rig.take()) == Lines{"1", "5"});
  CHECK(rig.late_rows() == 1);
  CHECK(rig.stored_bytes() == 0);
}

TEST_CASE("OVER in processing time answers at once") {
  Rig rig = streaming_rig({call_of("SUM", {Sale::amount_column})}, preceding(false, 100), TimeProgress::clock);
  rig.add({sale(1, 1), sale(1, 2)});
  rig.advance_clock(Duration(100));
  rig.add({sale(1, 4)});
  rig.rescale(3);
  rig.advance_clock(Duration(1));
  rig.add({sale(1, 8)});
  CHECK(added_columns(rig.take()) == Lines{"1", "3", "7", "12"});
  rig.advance_clock(Duration(1000));
  CHECK(rig.stored_bytes() == 0);
}

TEST_CASE("an idle partition expires with its frame") {
  Rig rig = streaming_rig({call_of("COUNT", {})}, preceding(true, 5), TimeProgress::clock, Duration(50));
  rig.add({sale(1, 1), sale(1, 2)});
  rig.advance_clock(Duration(50));
  CHECK(rig.stored_bytes() == 0);
  rig.add({sale(1, 4)});
  CHECK(added_columns(rig.take()) == Lines{"1", "2", "1"});
}

TEST_CASE("streaming mode refuses what needs later rows") {
  const AggregateCall count = call_of("COUNT", {});
  CHECK_THROWS_WITH(streaming_rig({count}, {true, {Bound::preceding, 1}, {Bound::following, 1}}),
                    doctest::Contains("FOLLOWING"));
  CHECK_THROWS_WITH(streaming_rig({call_of("LEAD", {Sale::amount_column})}, {}), doctest::Contains("LEAD"));
}

}  // namespace
}  // namespace weir::testing::aggregates
