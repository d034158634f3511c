#include <algorithm>
#include <deque>

#include <weir/graph/slot_manager.hpp>

namespace weir {

SlotManager::SlotManager(FencingToken token, int patience)
    : patience_(patience), next_allocation_(AllocationId{token} << 32U) {}

void SlotManager::expect(TaskManagerId task_manager, int slots) { managers_[task_manager].slots.resize(slots); }

void SlotManager::report(TaskManagerId task_manager, const SlotTable& table) {
  Manager& manager = managers_[task_manager];
  manager.silent_beats = 0;
  if (manager.version && *manager.version > table.version) return;
  manager.version = table.version;
  manager.slots.resize(table.owners.size());
  for (std::size_t index = 0; index < table.owners.size(); ++index) {
    Slot& slot = manager.slots[index];
    if (table.owners[index] || slot.unconfirmed_beats == 0) slot = {.owner = table.owners[index]};
  }
}

void SlotManager::require(JobId job, SlotDemand demand) {
  if (demand.wanted == 0) {
    demands_.erase(job);
  } else {
    demands_[job] = demand;
  }
}

std::vector<TaskManagerId> SlotManager::beat() {
  std::vector<TaskManagerId> lost;
  for (auto& [id, manager] : managers_) {
    if (++manager.silent_beats > patience_) lost.push_back(id);
    for (Slot& slot : manager.slots) {
      if (slot.unconfirmed_beats > 0 && --slot.unconfirmed_beats == 0) slot.owner.reset();
    }
  }
  for (TaskManagerId id : lost) managers_.erase(id);
  return lost;
}

std::vector<SlotGrant> SlotManager::assign() {
  std::deque<SlotGrant> vacant;
  for (const auto& [id, manager] : managers_) {
    if (!manager.version) continue;
    for (int index = 0; index < std::ssize(manager.slots); ++index) {
      if (!manager.slots[index].owner) vacant.push_back({.task_manager = id, .slot = index});
    }
  }

  std::vector<SlotGrant> grants;
  auto held = held_slots();
  for (const auto& [job, demand] : demands_) {
    if (held[job] + std::ssize(vacant) < demand.minimum) continue;
    for (; held[job] < demand.wanted && !vacant.empty(); ++held[job], vacant.pop_front()) {
      SlotGrant& grant = grants.emplace_back(vacant.front());
      grant.job = job;
      grant.allocation = ++next_allocation_;
      managers_[grant.task_manager].slots[grant.slot] = {.owner = job, .unconfirmed_beats = 2};
    }
  }
  return grants;
}

int SlotManager::shortfall() const {
  int missing = 0;
  auto held = held_slots();
  for (const auto& [job, demand] : demands_) missing += std::max(0, demand.wanted - held[job]);
  for (const auto& [id, manager] : managers_) {
    missing -= static_cast<int>(std::ranges::count_if(manager.slots, [](const Slot& slot) { return !slot.owner; }));
  }
  return std::max(0, missing);
}

std::map<JobId, int> SlotManager::held_slots() const {
  std::map<JobId, int> held;
  for (const auto& [id, manager] : managers_) {
    for (const Slot& slot : manager.slots) {
      if (slot.owner) ++held[*slot.owner];
    }
  }
  return held;
}

}  // namespace weir
