#include <algorithm>

#include <fmt/core.h>

#include <weir/checkpoint/operator_state.hpp>
#include <weir/checkpoint/state_files.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/log.hpp>

namespace weir {

OperatorState::OperatorState(Owner owner, Services services, SubtaskState restored)
    : owner_(std::move(owner)), services_(services), restored_(std::move(restored)) {}

OperatorState::~OperatorState() {
  while (!keyed_.empty()) keyed_.pop_back();
}

KeyedState& OperatorState::declare(std::unique_ptr<KeyedState> state) {
  claim_name(state->name());
  SegmentReader reader(*services_.files);
  for (const KeyedStateSnapshot& stored : restored_.keyed) {
    if (stored.name != state->name() || !fits(stored.name, stored.layout, state->layout())) continue;
    for (const TableSnapshot& table : stored.tables) {
      EntryTable& entries = state->entries_at(table.slice);
      for (const StateSegment& segment : table.segments) {
        entries.load(reader.read(segment), stored.expires, owner_.key_groups, services_.clock->now());
      }
      if (entries.empty()) state->drop(table.slice);
    }
  }
  for (const auto& [slice, tracked] : state->slices()) tracked->table->finish_loading();
  std::erase_if(restored_.keyed, [&](const KeyedStateSnapshot& stored) { return stored.name == state->name(); });
  return *keyed_.emplace_back(std::move(state));
}

std::vector<Bytes> OperatorState::declare(std::unique_ptr<List> list) {
  claim_name(list->description.name);
  const ListStateSnapshot& declared = lists_.emplace_back(std::move(list))->description;
  const auto stored = std::ranges::find(restored_.lists, declared.name, &ListStateSnapshot::name);
  if (stored == restored_.lists.end()) return {};
  std::vector<Bytes> items;
  if (fits(declared.name, stored->layout, declared.layout)) items = std::move(stored->items);
  restored_.lists.erase(stored);
  return items;
}

void OperatorState::claim_name(const std::string& name) const {
  if (std::ranges::any_of(keyed_, [&](const auto& state) { return state->name() == name; }) ||
      std::ranges::any_of(lists_, [&](const auto& list) { return list->description.name == name; })) {
    throw ConfigError(
        fmt::format("'{}' declares the state '{}' twice: give each its own name", owner_.operator_name, name));
  }
}

bool OperatorState::fits(const std::string& name, const std::string& stored, const std::string& declared) const {
  if (stored == declared) return true;
  refuse_or_drop(fmt::format("the type of the state '{}' of '{}' has changed from {} to {}", name, owner_.operator_name,
                             stored, declared));
  return false;
}

void OperatorState::refuse_or_drop(const std::string& problem) const {
  if (!owner_.may_drop_state) {
    throw RestoreError(problem + ". Set execution.state-recovery.ignore-unclaimed-state to drop that state.");
  }
  log::warn("Dropping state: {}.", problem);
}

void OperatorState::finish_restoring() {
  const auto unclaimed = [this](const std::string& name) {
    refuse_or_drop(fmt::format("'{}' does not declare its stored state '{}'", owner_.operator_name, name));
  };
  for (const KeyedStateSnapshot& stored : restored_.keyed) {
    if (!stored.tables.empty()) unclaimed(stored.name);
  }
  for (const ListStateSnapshot& stored : restored_.lists) {
    if (!stored.items.empty()) unclaimed(stored.name);
  }
  restored_ = {};
}

std::vector<ListStateSnapshot> OperatorState::snapshot_lists() const {
  std::vector<ListStateSnapshot> lists;
  for (const auto& list : lists_) lists.emplace_back(list->description).items = list->write();
  return lists;
}

std::size_t OperatorState::memory_bytes() const {
  std::size_t bytes = 0;
  for (const auto& state : keyed_) {
    for (const auto& [slice, tracked] : state->slices()) bytes += tracked->table->memory_bytes();
  }
  return bytes;
}

}  // namespace weir
