#include <map>

#include <doctest/doctest.h>

#include <weir/sql/runtime/aggregates/group_aggregate.hpp>

#include "tests/sql/aggregates/model.hpp"

namespace weir::testing::aggregates {
namespace {

using namespace std::chrono_literals;

GroupAggregateSpec group_spec(Aggregation aggregation) {
  GroupAggregateSpec spec;
  spec.aggregation = std::move(aggregation);
  return spec;
}

Rig group_rig(GroupAggregateSpec spec, bool two_phases = false, HarnessOptions options = {}) {
  const std::vector<std::size_t> keys = spec.aggregation.keys;
  if (!two_phases) return {make_group_aggregate(spec), keys, nullptr, std::move(options)};
  spec.phase = AggregatePhase::local;
  const OperatorFactory local = make_group_aggregate(spec);
  spec.phase = AggregatePhase::global;
  return {make_group_aggregate(spec), keys, local, std::move(options)};
}

Lines model_table(const std::vector<AggregateCall>& calls, const Sales& rows) {
  std::map<std::optional<int>, Sales> groups;
  for (const Sale& row : rows) groups[row.key].push_back(row);
  Lines table;
  for (const auto& [key, members] : groups) table.push_back(spell_key(key) + "|" + model_results(calls, members));
  return sorted(table);
}

const AggregateCall& sum_of_amounts() {
  static const AggregateCall call = call_of("SUM", {Sale::amount_column});
  return call;
}

TEST_CASE("each row that changes its group gives an update") {
  Rig rig = group_rig(group_spec(by_key({sum_of_amounts()})));
  rig.add({sale(1, 5), sale(2, 1), sale(1, 0), sale(1, 2)});
  CHECK(rig.take() == Lines{"+I 1|5", "+I 2|1", "-U 1|5", "+U 1|7"});
}

TEST_CASE("a group that empties within a batch is deleted and starts afresh") {
  Rig rig = group_rig(group_spec(by_key({distinct(sum_of_amounts())}, true)));
  rig.add({sale(1, 5), sale(1, 5, 0, RowKind::remove), sale(1, 5), sale(2, 1, 0, RowKind::remove)});
  CHECK(rig.take() == Lines{"+I 1|5", "-D 1|5", "+I 1|5"});
}

TEST_CASE("-U is left out when the consumer does not need it") {
  GroupAggregateSpec spec = group_spec(by_key({sum_of_amounts()}));
  spec.emit_update_before = false;
  Rig rig = group_rig(spec);
  rig.add({sale(1, 5), sale(1, 2)});
  CHECK(rig.take() == Lines{"+I 1|5", "+U 1|7"});
}

TEST_CASE("a mini-batch ends at its size, after its latency, and at a checkpoint") {
  GroupAggregateSpec spec = group_spec(by_key({sum_of_amounts()}));
  spec.mini_batch = {.size = 3, .latency = 100ms};
  Rig rig = group_rig(spec);
  rig.add({sale(1, 1), sale(1, 2), sale(1, 4), sale(1, 8)});
  CHECK(rig.take() == Lines{"+I 1|7"});
  rig.advance_clock(99ms);
  CHECK(rig.take().empty());
  rig.advance_clock(1ms);
  CHECK(rig.take() == Lines{"-U 1|7", "+U 1|15"});
  rig.add({sale(2, 1)});
  rig.checkpoint();
  CHECK(rig.take() == Lines{"+I 2|1"});
}

TEST_CASE("an idle group expires with its distinct values, and its retraction is ignored") {
  for (const bool mini_batches : {false, true}) {
    GroupAggregateSpec spec = group_spec(by_key({distinct(sum_of_amounts())}, true));
    spec.state_ttl = 10s;
    if (mini_batches) spec.mini_batch = {.size = 1, .latency = 1s};
    Rig rig = group_rig(spec);
    rig.add({sale(1, 5), sale(2, 5)});
    rig.advance_clock(6s);
    rig.add({sale(2, 5)});
    CHECK(rig.take() == Lines{"+I 1|5", "+I 2|5", "-U 2|5", "+U 2|5"});
    rig.rescale(1);
    rig.advance_clock(6s);
    rig.add({sale(1, 5, 0, RowKind::remove), sale(1, 5), sale(2, 1)});
    CHECK(rig.take() == Lines{"+I 1|5", "-U 2|5", "+U 2|6"});
    rig.advance_clock(10s);
    CHECK(rig.stored_bytes() == 0);
  }
}

TEST_CASE("a checkpoint stores only a hot key's new distinct values") {
  Rig rig = group_rig(group_spec(by_key({distinct(call_of("COUNT", {Sale::amount_column}))})));
  Sales many;
  for (int amount = 0; amount < 5000; ++amount) many.push_back(sale(1, amount));
  rig.add(many);
  const std::size_t whole = rig.stored_bytes("/state");
  rig.add({sale(1, 7), sale(1, -1)});
  CHECK(rig.stored_bytes("/state") < whole / 100);
}

TEST_CASE("long running results leave a few at a time") {
  OperatorHarness lists(make_group_aggregate(group_spec(by_key({call_of("LISTAGG", {Sale::item_column})}))));
  Sale row = sale(1, 1);
  row.item = std::string(2000, 'x');
  lists.process(batch_of(Sales(200, row)).copy());
  std::size_t rows = 0;
  for (const BatchPtr& batch : lists.take()) {
    CHECK(batch->bytes() < 20 << 20);  // Of 80 MB in all.
    rows += batch->size();
  }
  CHECK(rows == 399);
}

TEST_CASE("state is not restored into other aggregates") {
  Rig sums = group_rig(group_spec(by_key({sum_of_amounts()})));
  sums.add({sale(1, 5)});
  Rig means = group_rig(group_spec(by_key({call_of("AVG", {Sale::amount_column})})));
  CHECK_THROWS_WITH(means.restore(sums.checkpoint(), 1), doctest::Contains("AVG"));
}

TEST_CASE("batch mode gives one row for no rows only without keys") {
  GroupAggregateSpec spec = group_spec(by_key({call_of("COUNT", {}), sum_of_amounts()}));
  spec.final_only = true;
  Rig keyed = group_rig(spec, true);
  keyed.finish();
  CHECK(keyed.take().empty());
  spec.aggregation.keys.clear();
  Rig global = group_rig(spec, true);
  global.finish();
  CHECK(global.take() == Lines{"+I 0|NULL"});
}

TEST_CASE("batch mode gives the same groups when they spill") {
  std::vector<AggregateCall> calls = calls_in_order();
  calls.push_back(distinct(call_of("LISTAGG", {Sale::item_column})));
  GroupAggregateSpec spec = group_spec(by_key(calls));
  spec.final_only = true;
  HarnessOptions options;
  options.managed_memory = 12'000;
  Rig rig = group_rig(spec, false, options);
  Dice dice(1);
  Sales all;
  for (int round = 0; round < 20; ++round) {
    Sales batch;
    for (int i = 0; i < 200; ++i) batch.emplace_back(dice.row()).key = dice.below(1500);
    rig.add(batch);
    all.insert(all.end(), batch.begin(), batch.end());
  }
  rig.finish();
  CHECK(table_of(rig.take()) == model_table(calls, all));
}

TEST_CASE("every way of aggregating groups agrees with the model, through rescaling") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const unsigned way = seed % 5;  // Row by row; mini-batches, in one phase and in two; batch mode, likewise.
    const bool retracts = way < 3 && seed % 2 == 0;
    const bool two_phases = way == 2 || way == 4;
    const auto calls = !two_phases && !retracts && dice.below(2) == 0 ? calls_in_order() : calls_in_any_order();
    GroupAggregateSpec spec = group_spec(by_key(calls, retracts));
    if (way == 1 || way == 2) spec.mini_batch = {.size = std::size_t(1 + dice.below(30)), .latency = 1s};
    spec.final_only = way >= 3;
    Rig rig = group_rig(spec, two_phases);
    Sales live;
    for (int round = 0; round < 15; ++round) {
      rig.add(dice.changes(live, retracts));
      if (!spec.final_only) dice.perhaps_rescale(rig);
    }
    rig.finish();
    CHECK(table_of(rig.take()) == model_table(calls, live));
  }
}

TEST_CASE("retracting every row leaves no state") {
  Dice dice(3);
  Rig rig = group_rig(group_spec(by_key(calls_in_any_order(), true)));
  Sales live;
  for (int round = 0; round < 5; ++round) rig.add(dice.changes(live, false));
  CHECK(rig.stored_bytes() > 0);
  for (Sale& row : live) row.kind = RowKind::remove;
  rig.add(live);
  CHECK(rig.stored_bytes() == 0);
}

}  // namespace
}  // namespace weir::testing::aggregates
