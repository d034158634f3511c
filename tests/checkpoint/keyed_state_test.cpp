#include <map>

#include <doctest/doctest.h>

#include <weir/checkpoint/keyed_snapshot.hpp>
#include <weir/checkpoint/redistribution.hpp>

#include "tests/support/operator_harness.hpp"

namespace weir {
namespace {

using Notes = SlicedTable<std::int64_t, std::string>;
using NotesModel = std::map<std::pair<std::int64_t, std::int64_t>, std::string>;
constexpr KeyGroupRange all_groups{0, 127};

NotesModel contents_of(const Notes& notes) {
  NotesModel model;
  for (const auto& [slice, tracked] : notes.slices()) {
    const auto& table = *notes.find(slice);
    table.for_each([&, at = slice](EntryId id) { model[{at, table.key(id)}] = table.value(id); });
  }
  return model;
}

/// One subtask's state, and the checkpoints that it takes.
struct StateRig {
  testing::ManualWorld world;
  OperatorState state{{"notes", all_groups}, world.services()};
  std::optional<KeyedSnapshot> snapshot;
  Barrier barrier{.folder = "/"};

  void begin(CheckpointKind kind = CheckpointKind::checkpoint) {
    ++barrier.id;
    barrier.kind = kind;
    snapshot.emplace(barrier, "a", 0, world.services(), [] {});
    snapshot->capture(state, 128, 0);
  }

  TaskSnapshot acknowledge() {
    while (snapshot->step() != KeyedSnapshot::Progress::done) world.io.run_all();
    TaskSnapshot taken{.operators = {{.key_groups = all_groups}}};
    snapshot->add_to(taken);
    snapshot.reset();
    return taken;
  }

  TaskSnapshot complete() {
    begin();
    barrier.last_completed = barrier.id;
    return acknowledge();
  }

  NotesModel restore(const TaskSnapshot& taken, int parallelism = 1) {
    NotesModel all;
    for (SubtaskState& part : redistribute(taken.operators, parallelism, 128)) {
      const KeyGroupRange groups = part.key_groups;
      OperatorState restored({"notes", groups}, world.services(), std::move(part));
      for (const auto& [where, note] : contents_of(restored.sliced<std::int64_t, std::string>("notes"))) {
        REQUIRE(groups.contains(key_group_of(key_hash_code(where.second), 128)));
        all[where] = note;
      }
    }
    return all;
  }
};

void change_at_random(Notes& notes, NotesModel& model, Random& random) {
  for (auto changes = random.below(40); changes > 0; --changes) {
    const std::int64_t slice = random.between(0, 2);
    const std::int64_t key = random.between(0, 150);
    auto& table = notes.at(slice);
    if (random.chance(0.003)) {
      notes.drop(slice);
      std::erase_if(model, [&](const auto& entry) { return entry.first.first == slice; });
    } else if (random.chance(0.7)) {
      // Some are long, so that a snapshot takes several steps.
      model[{slice, key}] = table.find_or_insert(key).value =
          std::string(random.chance(0.1) ? 40'000 : 0, 'x') + std::to_string(random.next());
    } else if (const EntryId id = table.find(key); id != no_entry) {
      table.erase(id);
      model.erase({slice, key});
    }
  }
}

TEST_CASE("a snapshot holds the state as it stood at its barrier, whatever is written, dropped or aborted meanwhile") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    StateRig rig;
    Notes& notes = rig.state.sliced<std::int64_t, std::string>("notes");
    NotesModel model;
    for (int round = 0; round < 40; ++round) {
      change_at_random(notes, model, random);
      const NotesModel at_barrier = model;
      rig.begin(random.chance(0.15) ? CheckpointKind::savepoint : CheckpointKind::checkpoint);
      for (auto steps = random.below(4); steps > 0; --steps) {
        change_at_random(notes, model, random);
        std::ignore = rig.snapshot->step();
      }
      if (random.chance(0.15)) {
        rig.snapshot.reset();
        continue;
      }
      REQUIRE((rig.restore(rig.acknowledge(), static_cast<int>(random.between(1, 3))) == at_barrier));
      if (rig.barrier.kind == CheckpointKind::checkpoint && random.chance(0.8))
        rig.barrier.last_completed = rig.barrier.id;
    }
    CHECK((contents_of(notes) == model));
  }
}

TEST_CASE("a checkpoint writes what changed, until rewriting the table is cheaper to restore") {
  StateRig rig;
  auto& table = rig.state.keyed<std::int64_t, std::string>("notes");
  const auto write = [&](int first, int count) {
    for (int key = first; key < first + count; ++key) table.find_or_insert(key).value = "note";
  };
  write(0, 1000);
  const std::uint64_t whole = rig.complete().written_bytes;
  CHECK(rig.complete().written_bytes == 0);
  write(500, 10);
  CHECK(rig.complete().written_bytes == whole / 100);
  write(0, 600);
  const TaskSnapshot compacted = rig.complete();
  CHECK(compacted.written_bytes == whole);
  CHECK(compacted.operators[0].keyed[0].tables[0].segments.size() == 1);
}

TEST_CASE("a table finds every key while its index splits, and none that was erased") {
  KeyedTable<std::int64_t, std::int64_t> table;
  constexpr std::int64_t keys = 300'000;
  for (std::int64_t key = 0; key < keys; ++key) table.find_or_insert(key).value = -key;
  for (std::int64_t key = 0; key < keys; key += 3) table.erase(table.find(key));
  std::int64_t wrong = 0;
  for (std::int64_t key = 0; key < keys; ++key) {
    const EntryId id = table.find(key);
    wrong += (key % 3 == 0 ? id == no_entry : id != no_entry && table.value(id) == -key) ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(table.size() == keys / 3 * 2);
}

TEST_CASE("entries expire in the order of their last writes, across a restore too") {
  StateRig rig;
  const TableOptions options{.time_to_live = Duration(100)};
  auto& table = rig.state.keyed<int, int>("ages", options);
  for (const auto& [now, key] : {std::pair(0, 1), {10, 2}, {20, 3}, {30, 1}}) {
    table.expire(now);
    table.find_or_insert(key);
  }
  OperatorState restored({"notes", all_groups}, rig.world.services(), rig.complete().operators[0]);
  auto& again = restored.keyed<int, int>("ages", options);
  std::vector<int> expired;
  again.expire(120, [&](EntryId id) { expired.push_back(again.key(id)); });
  CHECK(expired == std::vector{2, 3});
  CHECK(again.next_expiry() == 130);
}

TEST_CASE("damage to any byte of a state file is named, as is a missing or shortened file") {
  StateRig rig;
  rig.state.keyed<std::int64_t, std::string>("notes").find_or_insert(1).value = "one";
  const TaskSnapshot taken = rig.complete();
  const std::string path = taken.new_files.at(0);
  const Bytes good = rig.world.files.read_file(path);
  for (std::size_t at = 0; at < good.size(); ++at) {
    Bytes flipped = good;
    flipped[at] ^= 4;
    for (const Bytes& bad : {flipped, good.substr(0, at)}) {
      rig.world.files.write_atomically(path, bad);
      CHECK_THROWS_WITH_AS(rig.restore(taken), doctest::Contains(path.c_str()), RestoreError);
    }
  }
  rig.world.files.remove(path);
  CHECK_THROWS_WITH_AS(rig.restore(taken), doctest::Contains("is missing"), RestoreError);
}

TEST_CASE("a full disk fails a snapshot, and the next one holds what that would have") {
  StateRig rig;
  auto& table = rig.state.keyed<std::int64_t, std::string>("notes");
  for (int key = 0; key < 10; ++key) table.find_or_insert(key).value = "old";
  rig.complete();
  table.find_or_insert(1).value = "new";
  rig.world.files.set_full(true);
  rig.begin();
  CHECK_THROWS_WITH_AS(rig.acknowledge(), doctest::Contains("No space left"), Error);
  rig.world.files.set_full(false);
  CHECK(rig.restore(rig.complete()).at({0, 1}) == "new");
}

TEST_CASE("state of another type, or that is not declared, is an error unless it may be dropped") {
  StateRig rig;
  rig.state.keyed<int, int>("count").find_or_insert(1);
  const SubtaskState stored = rig.complete().operators[0];

  OperatorState retyped({"Sum", all_groups}, rig.world.services(), stored);
  CHECK_THROWS_WITH_AS((std::ignore = retyped.keyed<int, double>("count")),
                       doctest::Contains("'count' of 'Sum' has changed from int32 -> int32 to int32 -> float64"),
                       RestoreError);
  OperatorState undeclared({"Sum", all_groups}, rig.world.services(), stored);
  CHECK_THROWS_WITH_AS(undeclared.finish_restoring(), doctest::Contains("stored state 'count'"), RestoreError);
  OperatorState lenient({"Sum", all_groups, true}, rig.world.services(), stored);
  CHECK(lenient.keyed<int, double>("count").empty());
}

TEST_CASE("lists are dealt out, united or copied when the parallelism changes") {
  const auto redistributed = [](Redistribution how, int parallelism) {
    const std::vector<SubtaskState> stored{{.lists = {{"l", "", how, {"a", "b", "c"}}}},
                                           {.lists = {{"l", "", how, {"d"}}}}};
    std::string text;
    for (const SubtaskState& subtask : redistribute(stored, parallelism, 128)) {
      for (const Bytes& item : subtask.lists.at(0).items) text += item;
      text += ';';
    }
    return text;
  };
  CHECK(redistributed(Redistribution::split, 2) == "abc;d;");
  CHECK(redistributed(Redistribution::split, 3) == "ad;b;c;");
  CHECK(redistributed(Redistribution::union_all, 2) == "abcd;abcd;");
  CHECK(redistributed(Redistribution::broadcast, 3) == "abc;d;abc;");
}

TEST_CASE("a finished subtask's items are not dealt to subtasks that go on") {
  const std::vector<SubtaskState> stored{{.lists = {{"l", "", Redistribution::split, {"a"}}}, .finished = true},
                                         {.lists = {{"l", "", Redistribution::split, {"b"}}}}};
  CHECK(redistribute(stored, 1, 128).at(0).lists.at(0).items == std::vector<Bytes>{"b"});
}

}  // namespace
}  // namespace weir
