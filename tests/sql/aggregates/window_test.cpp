#include <map>
#include <set>

#include <doctest/doctest.h>

#include <weir/sql/runtime/aggregates/window_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_clock.hpp>
#include <weir/sql/runtime/aggregates/window_table_function.hpp>

#include "tests/sql/aggregates/model.hpp"

namespace weir::testing::aggregates {
namespace {

using Window = std::pair<Timestamp, Timestamp>;

WindowSpec window_of(WindowShape shape, int size, int step = 0, int offset = 0) {
  return {shape, Duration(size), Duration(step), Duration(offset), TimeProgress::watermarks, Sale::time_column, ""};
}

Rig window_rig(const Aggregation& aggregation, const WindowSpec& window, bool two_phases = false) {
  WindowAggregateSpec spec{aggregation, window};
  if (!two_phases || !can_aggregate_in_two_phases(spec)) return {make_window_aggregate(spec), aggregation.keys};
  spec.phase = AggregatePhase::local;
  const OperatorFactory local = make_window_aggregate(spec);
  spec.phase = AggregatePhase::global;
  return {make_window_aggregate(spec), aggregation.keys, local};
}

std::vector<Window> model_windows(const WindowSpec& spec, Timestamp time) {
  const Timestamp size = spec.size.count();
  const Timestamp step = spec.step.count();
  std::vector<Window> windows;
  for (Timestamp start = time - size + 1; start <= time; ++start) {
    if ((start - spec.offset.count()) % (spec.shape == WindowShape::hop ? step : size) != 0) continue;
    const Timestamp growth = spec.shape == WindowShape::cumulate ? step : size;
    for (Timestamp end = start + growth; end <= start + size; end += growth) {
      if (end > time) windows.emplace_back(start, end);
    }
  }
  return windows;
}

std::string spell_window(Window window) {
  return fmt::format("{}|{}|{}", window.first, window.second, window.second - 1);
}

/// Keeps every row of every window, and closes windows one at a time.
class ModelWindows {
 public:
  explicit ModelWindows(WindowSpec spec) : spec_(std::move(spec)) {}

  void add(const Sale& row) {
    if (spec_.shape == WindowShape::session) return add_to_session(row);
    const std::vector<Window> windows = model_windows(spec_, row.time);
    for (const Window& window : windows) {
      if (is_open(window)) all_[{row.key, window}].push_back(row);
    }
    if (!windows.empty() && !is_open(windows.back())) ++late;
  }

  [[nodiscard]] Lines results(const std::vector<AggregateCall>& calls) const {
    Lines lines;
    for (const auto& [id, rows] : all_) {
      lines.push_back(
          fmt::format("+I {}|{}|{}", spell_key(id.first), model_results(calls, rows), spell_window(id.second)));
    }
    return sorted(lines);
  }

  [[nodiscard]] Lines labelled_rows() const {
    Lines lines;
    for (const auto& [id, rows] : all_) {
      for (const Sale& row : rows) lines.push_back(fmt::format("+I {}|{}", spell_row(row), spell_window(id.second)));
    }
    return sorted(lines);
  }

  Timestamp watermark = min_timestamp;
  std::int64_t late = 0;

 private:
  [[nodiscard]] bool is_open(Window window) const { return window.second - 1 > watermark; }

  void add_to_session(const Sale& row) {
    const Window own{row.time, row.time + spec_.size.count()};
    Window merged = own;
    Sales rows;
    std::erase_if(all_, [&](const auto& session) {
      const auto& [key, other] = session.first;
      if (key != row.key || !is_open(other) || other.first > own.second || other.second < own.first) return false;
      merged = {std::min(merged.first, other.first), std::max(merged.second, other.second)};
      rows.insert(rows.end(), session.second.begin(), session.second.end());
      return true;
    });
    rows.push_back(row);
    if (is_open(merged)) {
      all_[{row.key, merged}] = rows;
    } else {
      ++late;
    }
  }

  WindowSpec spec_;
  std::map<std::pair<std::optional<int>, Window>, Sales> all_;
};

WindowSpec random_window(Dice& dice, unsigned seed) {
  const auto shape = static_cast<WindowShape>(seed % 4);
  const int step = 1 + dice.below(8);
  const int size = shape == WindowShape::cumulate ? step * (1 + dice.below(4)) : 1 + dice.below(16);
  return window_of(shape, size, step, dice.below(11) - 5);
}

/// Rows around the epoch, some of them late.
void feed_windows(Dice& dice, Rig& rig, ModelWindows& model, bool with_watermarks = true) {
  for (Timestamp now = -40; now < 60; now += dice.below(16)) {
    Sales batch;
    for (int left = 1 + dice.below(20); left > 0; --left)
      model.add(batch.emplace_back(dice.row(now + dice.below(40) - 25)));
    rig.add(batch);
    dice.perhaps_rescale(rig);
    if (with_watermarks) rig.watermark(model.watermark = now - 10);
    dice.perhaps_rescale(rig);
  }
}

TEST_CASE("window aggregation agrees with the model, through late rows and rescaling") {
  for (unsigned seed = 0; seed < 48; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const WindowSpec window = random_window(dice, seed);
    const auto calls = seed % 3 == 0 ? calls_in_order() : calls_in_any_order();
    Rig rig = window_rig(by_key(calls), window, seed % 3 == 1);
    ModelWindows model(window);
    feed_windows(dice, rig, model);
    rig.watermark(1000);
    CHECK(sorted(rig.take()) == model.results(calls));
    CHECK(rig.late_rows() == model.late);
    CHECK(rig.stored_bytes() == 0);
  }
}

TEST_CASE("window aggregation in batch mode agrees with the model") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    WindowSpec window = random_window(dice, seed);
    window.progress = TimeProgress::end_of_input;
    const auto calls = seed % 3 == 0 ? calls_in_order() : calls_in_any_order();
    Rig rig = window_rig(by_key(calls), window, seed % 3 == 1);
    ModelWindows model(window);
    for (int round = 0; round < 5; ++round) {
      Sales batch(20);
      for (Sale& row : batch) model.add(row = dice.row(dice.below(200) - 100));
      rig.add(batch);
    }
    rig.finish();
    CHECK(sorted(rig.take()) == model.results(calls));
  }
}

TEST_CASE("window table functions label rows as the model does") {
  for (unsigned seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const WindowSpec window = random_window(dice, seed);
    Rig rig(make_window_table_function({Sale::types(), window, {Sale::key_column}}), {Sale::key_column});
    ModelWindows model(window);
    feed_windows(dice, rig, model, window.shape == WindowShape::session);
    rig.finish();
    CHECK(sorted(rig.take()) == model.labelled_rows());
  }
}

TEST_CASE("a row in more windows than a batch holds gets each once") {
  Rig rig(make_window_table_function({Sale::types(), window_of(WindowShape::hop, 5000, 1), {}}), {});
  rig.add({sale(1, 1, 0), sale(1, 2, 7)});
  const Lines lines = rig.take();
  CHECK(lines.size() == 10000);
  CHECK(std::set(lines.begin(), lines.end()).size() == 10000);
}

TEST_CASE("rows that carry their window are aggregated by its end") {
  const Aggregation sums = by_key({call_of("SUM", {Sale::amount_column})});
  Rig rig(make_window_aggregate({sums, window_of(WindowShape::hop, 20, 10), true}), sums.keys);
  rig.add({sale(1, 1, 20), sale(1, 2, 30), sale(1, 4, 20)});
  rig.watermark(19);
  CHECK(rig.take() == Lines{"+I 1|5|0|20|19"});
}

TEST_CASE("a window whose rows were all retracted gives nothing") {
  const Aggregation greatest = by_key({call_of("MAX", {Sale::amount_column})}, true);
  Rig rig = window_rig(greatest, window_of(WindowShape::hop, 20, 10), true);
  rig.add({sale(1, 9, 5), sale(1, 2, 15)});
  rig.checkpoint();
  rig.add({sale(1, 9, 5, RowKind::remove)});
  rig.finish();
  CHECK(rig.take() == Lines{"+I 1|2|0|20|19", "+I 1|2|10|30|29"});
}

TEST_CASE("windows of processing time close by the clock, and at the end of input") {
  for (const WindowShape shape : {WindowShape::tumble, WindowShape::session}) {
    WindowSpec window = window_of(shape, 100);
    window.progress = TimeProgress::clock;
    Rig rig = window_rig(by_key({call_of("COUNT", {})}), window);
    rig.add({sale(1, 1), sale(1, 1)});
    rig.rescale(2);
    rig.advance_clock(Duration(99));
    CHECK(rig.take().empty());
    rig.advance_clock(Duration(1));
    CHECK(rig.take() == Lines{"+I 1|2|0|100|99"});
    rig.add({sale(1, 1)});
    rig.finish();
    CHECK(rig.take() == Lines{"+I 1|1|100|200|199"});
  }
}

TEST_CASE("subtasks that had closed different windows neither repeat nor lose one when they are joined") {
  WindowSpec window = window_of(WindowShape::hop, 200, 100);
  window.progress = TimeProgress::clock;
  Rig rig = window_rig(by_key({call_of("COUNT", {})}), window);
  rig.rescale(2);
  Sales rows;
  for (int key = 0; key < 20; ++key) rows.push_back(sale(key, 1));
  rig.add(rows);
  const SubtaskState behind = rig.subtask(0).checkpoint();
  rig.subtask(1).advance_clock(Duration(100));
  const SubtaskState ahead = rig.subtask(1).checkpoint();
  const Lines early = rig.take();
  REQUIRE((!early.empty() && early.size() < 20));
  rig.restore({behind, ahead}, 1);
  rig.finish();
  Lines all = rig.take();
  all.insert(all.end(), early.begin(), early.end());
  CHECK(all.size() == 40);
  CHECK(std::set(all.begin(), all.end()).size() == 40);
}

TEST_CASE("a NULL time is an error in streaming mode, and is skipped in batch mode") {
  const std::vector<std::vector<Value>> rows{sale(1, 1, 5).values(), {Value(1), Value(1), {}, {}, {}}};
  const ColumnBatch batch = ColumnBatch::from_rows(Sale::types(), rows);
  WindowSpec window = window_of(WindowShape::tumble, 10);
  CHECK_THROWS_WITH(window_rig(by_key({}), window).add(batch), doctest::Contains("null"));
  window.progress = TimeProgress::end_of_input;
  Rig rig = window_rig(by_key({call_of("COUNT", {})}), window);
  rig.watermark(100);
  rig.add(batch);
  rig.finish();
  CHECK(rig.take() == Lines{"+I 1|1|0|10|9"});
}

TEST_CASE("the windows of a repeated hour stay open until its second pass") {
  constexpr Timestamp minute = 60'000;
  constexpr Timestamp change = 1'761'440'400'000;  // 2025-10-26 01:00 UTC, when Berlin goes from 03:00 to 02:00.
  constexpr Timestamp two_o_clock = change + 60 * minute;
  const WindowClock clock("Europe/Berlin");
  CHECK(clock.closing_time(two_o_clock) == change - 60 * minute - 1);
  CHECK(clock.closed_until(change - minute) == two_o_clock);
  CHECK(clock.closing_time(two_o_clock + 10 * minute) == change + 10 * minute - 1);
}

TEST_CASE("impossible windows are refused") {
  const auto make = [](const WindowSpec& window) { return make_window_aggregate({by_key({}), window}); };
  CHECK_THROWS_WITH(make(window_of(WindowShape::tumble, 0)), doctest::Contains("positive"));
  CHECK_THROWS_WITH(make(window_of(WindowShape::session, -1)), doctest::Contains("gap"));
  CHECK_THROWS_WITH(make(window_of(WindowShape::cumulate, 10, 3)), doctest::Contains("multiple"));
}

}  // namespace
}  // namespace weir::testing::aggregates
