#include <doctest/doctest.h>

#include "tests/sql/runtime/row_driver.hpp"

namespace weir::testing {
namespace {

constexpr int left_side = 0;
constexpr int right_side = 1;

Sample deleted(std::optional<std::int64_t> key, std::int64_t value) { return {key, value, 0, RowKind::remove}; }

std::vector<Sample> numbered(std::int64_t count, std::int64_t keys, RowKind kind = RowKind::insert) {
  std::vector<Sample> samples;
  for (std::int64_t value = 0; value < count; ++value) samples.push_back({value % keys, value, 0, kind});
  return samples;
}

void send_in_batches(RowDriver& driver, const std::vector<Sample>& samples, int input) {
  for (auto next = samples.begin(); next != samples.end();) {
    const auto end = next + std::min<std::ptrdiff_t>(1000, samples.end() - next);
    driver.send({std::exchange(next, end), end}, input);
  }
}

}  // namespace

TEST_CASE("an outer join takes its padding back for the first partner, and pads again after the last") {
  RowDriver driver(make_regular_join({join_of(JoinType::left, false)}), {.inputs = 2});
  driver.send({{1, 10}, {std::nullopt, 11}}, left_side);
  CHECK(driver.take() == Lines{"+I 10 NULL", "+I 11 NULL"});
  driver.send({{1, 20}, {1, 21}, {std::nullopt, 22}}, right_side);
  CHECK(driver.take() == Lines{"-D 10 NULL", "+I 10 v20", "+I 10 v21"});
  driver.send({{1, 20, 0, RowKind::update_before}, deleted(1, 21)}, right_side);
  CHECK(driver.take() == Lines{"-U 10 v20", "-D 10 v21", "+I 10 NULL"});
}

TEST_CASE("an inner join keeps the kind of each change") {
  RowDriver driver(make_regular_join({join_of(JoinType::inner, false)}), {.inputs = 2});
  driver.send({{1, 20}}, right_side);
  driver.send({{1, 10}, {1, 10, 0, RowKind::update_before}, {1, 11, 0, RowKind::update_after}}, left_side);
  CHECK(driver.take() == Lines{"+I 10 v20", "-U 10 v20", "+U 11 v20"});
}

TEST_CASE("NOT IN hides every row while the subquery holds a NULL, and a NULL while it holds anything") {
  RowDriver driver(make_regular_join({.join = join_of(JoinType::anti, false), .null_aware = true}), {.inputs = 2});
  driver.send({{1, 10}, {2, 11}, {std::nullopt, 12}}, left_side);
  CHECK(driver.take() == Lines{"+I 10", "+I 11", "+I 12"});
  driver.send({{1, 0}}, right_side);
  CHECK(sorted(driver.take()) == Lines{"-D 10", "-D 12"});
  driver.send({{std::nullopt, 0}, deleted(1, 0)}, right_side);
  CHECK(driver.take() == Lines{"-D 11"});
  driver.send({deleted(std::nullopt, 0)}, right_side);
  CHECK(sorted(driver.take()) == Lines{"+I 10", "+I 11", "+I 12"});
}

TEST_CASE("each row of a join expires on its own, even under a key that stays busy") {
  RowDriver driver(make_regular_join({.join = join_of(JoinType::inner), .left_ttl = Duration(100)}), {.inputs = 2});
  driver.send({{1, 10}, {2, 11}}, left_side);
  driver.advance_clock(Duration(60));
  driver.send({{1, 12}}, left_side);
  driver.restart(2);
  driver.advance_clock(Duration(40));
  driver.send({{1, 20}, {2, 21}}, right_side);
  CHECK(driver.take() == Lines{"+I 12 v20"});
}

TEST_CASE("a hot key's rows are retracted and tested for partners without a scan for each") {
  constexpr std::int64_t rows = 30'000;
  RowDriver driver(make_regular_join({join_of(JoinType::semi, false)}), {.inputs = 2});
  send_in_batches(driver, numbered(rows, 1), right_side);
  send_in_batches(driver, numbered(rows, 1), left_side);
  CHECK(driver.take().size() == rows);
  std::vector<Sample> newest_first = numbered(rows, 1, RowKind::remove);
  std::reverse(newest_first.begin(), newest_first.end());
  newest_first.pop_back();
  send_in_batches(driver, newest_first, left_side);
  CHECK(driver.take().size() == rows - 1);
  send_in_batches(driver, numbered(rows, 1, RowKind::remove), right_side);
  CHECK(driver.take() == Lines{"-D 0"});
}

TEST_CASE("the huge output of one row leaves in batches") {
  OperatorHarness harness(make_regular_join({join_of(JoinType::inner)}), {.inputs = 2});
  harness.process(batch_of(numbered(10'000, 1)).copy(), right_side);
  harness.process(batch_of({{0, 0}}).copy(), left_side);
  std::size_t total = 0;
  for (const BatchPtr& batch : harness.take()) {
    CHECK(batch->size() <= 4096);
    total += batch->size();
  }
  CHECK(total == 10'000);
}

TEST_CASE("a batch join that spills gives the same rows as one that does not") {
  const auto run = [](const JoinSpec& join, std::uint64_t memory) {
    RowDriver driver(make_regular_join({.join = join, .final_only = true}),
                     {.mode = RuntimeMode::batch, .inputs = 2, .managed_memory = memory});
    send_in_batches(driver, numbered(15'000, 14'000), right_side);
    std::vector<Sample> left = numbered(9'000, 8'000);
    for (Sample& sample : left) sample.key = *sample.key * 2;
    send_in_batches(driver, left, left_side);
    return sorted(driver.finish());
  };
  for (const JoinSpec& join : {join_of(JoinType::full), join_of(JoinType::anti, true, left_value_is_less())}) {
    const Lines in_memory = run(join, 1 << 30);
    CHECK(in_memory.size() > 1000);
    CHECK(run(join, 1) == in_memory);
  }
}

TEST_CASE("an outer interval join pads as soon as the watermark rules a partner out, and holds the watermark back") {
  RowDriver driver(make_interval_join({join_of(JoinType::left), time_column, time_column, -1000, 0}), {.inputs = 2});
  driver.send({{1, 10, 100}, {2, 11, 100}}, left_side);
  driver.watermark(1100);
  CHECK(driver.first().take_elements().back().watermark == 99);
  driver.send({{2, 20, 1100}, {1, 21, 1101}}, right_side);
  CHECK(driver.take() == Lines{"+I 11 v20"});
  driver.watermark(1101);
  CHECK(driver.take() == Lines{"+I 10 NULL"});
}

TEST_CASE("a late row still finds the rows of a punctual input") {
  RowDriver driver(make_interval_join({join_of(JoinType::inner), time_column, time_column, -10, 0, false, right_side}),
                   {.inputs = 2});
  driver.send({{1, 10, 95}}, left_side);
  driver.send({{1, 20, 100}}, right_side);
  driver.watermark(5000);
  driver.send({{1, 11, 90}, {1, 12, 89}}, left_side);
  CHECK(driver.finish() == Lines{"+I 10 v20", "+I 11 v20"});
  CHECK(driver.first().counter(late_records_counter) == 0);
}

TEST_CASE("an interval join in processing time follows the clock") {
  RowDriver driver(make_interval_join({.join = join_of(JoinType::left), .lower = -50, .processing_time = true}),
                   {.inputs = 2});
  driver.send({{1, 10}, {2, 11}}, left_side);
  driver.advance_clock(Duration(50));
  driver.send({{1, 20}}, right_side);
  CHECK(driver.take() == Lines{"+I 10 v20"});
  driver.advance_clock(Duration(1));
  CHECK(driver.take() == Lines{"+I 11 NULL"});
}

TEST_CASE("a window join drops and counts the rows of a closed window") {
  RowDriver driver(make_window_join({join_of(JoinType::full), time_column, time_column}), {.inputs = 2});
  driver.send({{1, 10, 100}}, left_side);
  driver.watermark(98);
  CHECK(driver.take().empty());
  driver.watermark(99);
  driver.send({{1, 20, 100}}, right_side);
  CHECK(driver.finish() == Lines{"+I 10 NULL"});
  CHECK(driver.first().counter(late_records_counter) == 1);
}

TEST_CASE("a temporal join finds no version from a deletion until the next insert") {
  RowDriver driver(make_temporal_join({join_of(JoinType::left), time_column, time_column}), {.inputs = 2});
  driver.send({{1, 10, 5}, {1, 11, 20}, {1, 12, 30}, {1, 13, 45}}, left_side);
  driver.send({{1, 22, 40}, {1, 20, 20}, {1, 20, 30, RowKind::remove}}, right_side);
  CHECK(driver.finish() == Lines{"+I 10 NULL", "+I 11 v20", "+I 12 NULL", "+I 13 v22"});
}

}  // namespace weir::testing
