#include <fmt/core.h>

#include <weir/checkpoint/keyed_snapshot.hpp>

namespace weir {
namespace {

/// What one checkpoint holds of a table.
struct TableVersion {
  CheckpointId checkpoint = 0;
  EntryTable::Epoch epoch = 0;
  std::size_t records = 0;
  int increments = 0;
  std::vector<StateSegment> segments;
};

constexpr std::size_t segment_bytes = 256 << 10;
/// Bounds the files that a restore opens.
constexpr int most_increments = 64;

}  // namespace

struct TrackedTable::History {
  TableVersion completed;
  TableVersion acknowledged;
};

struct KeyedSnapshot::Capture {
  std::shared_ptr<TrackedTable> tracked;
  std::size_t state = 0;
  std::int64_t slice = 0;
  TableVersion version;
  std::vector<std::shared_ptr<const StateSegment>> new_segments;
};

KeyedSnapshot::KeyedSnapshot(const Barrier& barrier, const std::string& attempt_id, std::uint64_t inline_limit,
                             Services services, std::function<void()> wake)
    : barrier_(barrier),
      writer_({barrier.folder, fmt::format("{}-{}", barrier.id, attempt_id), inline_limit}, services, std::move(wake)) {
}

KeyedSnapshot::~KeyedSnapshot() {
  for (const Capture& capture : captures_) capture.tracked->table->abandon_capture();
}

void KeyedSnapshot::capture(const OperatorState& state, int key_groups, std::size_t place) {
  for (const auto& keyed : state.keyed_states()) {
    states_.push_back({place, {keyed->name(), keyed->layout(), keyed->options().time_to_live.count() > 0, {}}});
    for (const auto& [slice, tracked] : keyed->slices()) {
      Capture& capture = captures_.emplace_back(begin(tracked, key_groups));
      capture.state = states_.size() - 1;
      capture.slice = slice;
    }
  }
}

KeyedSnapshot::Capture KeyedSnapshot::begin(const std::shared_ptr<TrackedTable>& tracked, int key_groups) const {
  if (!tracked->history) tracked->history = std::make_shared<TrackedTable::History>();
  auto& [completed, acknowledged] = *tracked->history;
  if (acknowledged.checkpoint != 0 && acknowledged.checkpoint == barrier_.last_completed) completed = acknowledged;
  if (completed.checkpoint != barrier_.last_completed) completed = {};
  acknowledged = {};

  EntryTable& table = *tracked->table;
  const std::size_t changes = table.changes_since(completed.epoch);
  const bool incremental = barrier_.kind == CheckpointKind::checkpoint && completed.checkpoint != 0 &&
                           completed.increments < most_increments &&
                           completed.records + changes <= table.size() * 3 / 2;
  TableVersion version{.records = table.size()};
  if (incremental) {
    version = completed;
    version.records += changes;
    version.increments += changes != 0 ? 1 : 0;
  }
  version.checkpoint = barrier_.id;
  version.epoch = table.begin_capture(version.epoch, key_groups);
  table.forget_changes_until(completed.checkpoint != 0 ? completed.epoch : version.epoch);
  return {.tracked = tracked, .version = std::move(version)};
}

KeyedSnapshot::Progress KeyedSnapshot::step() {
  for (std::size_t bytes = 0; next_capture_ < captures_.size();) {
    Capture& capture = captures_[next_capture_];
    // While the disk is behind, what writes have captured is still taken, or it would pile up into one huge copy.
    const bool saturated = writer_.saturated();
    const bool complete = capture.tracked->table->continue_capture(saturated ? 0 : segment_bytes);
    if (Bytes records = capture.tracked->table->take_captured(); !records.empty()) {
      bytes += records.size();
      capture.new_segments.push_back(writer_.add(std::move(records)));
    }
    if (complete) ++next_capture_;
    if (saturated) return Progress::waiting;
    if (!complete || bytes >= segment_bytes) return Progress::working;
  }
  writer_.close();
  return writer_.done() ? Progress::done : Progress::waiting;
}

void KeyedSnapshot::add_to(TaskSnapshot& snapshot) {
  for (Capture& capture : captures_) {
    std::vector<StateSegment>& segments = capture.version.segments;
    for (const auto& segment : capture.new_segments) segments.push_back(*segment);
    if (!segments.empty()) states_[capture.state].description.tables.push_back({capture.slice, segments});
    if (barrier_.kind == CheckpointKind::checkpoint)
      capture.tracked->history->acknowledged = std::move(capture.version);
  }
  for (CapturedState& state : states_) snapshot.operators[state.place].keyed.push_back(std::move(state.description));
  snapshot.new_files = writer_.files();
  snapshot.written_bytes += writer_.total_bytes();
}

}  // namespace weir
