#include <algorithm>

#include <weir/core/errors.hpp>
#include <weir/graph/slot_pool.hpp>

namespace weir {

template <class Predicate>
std::vector<SlotLease> SlotPool::retire_if(Predicate condemned) {
  std::vector<SlotLease> lost;
  for (const auto& [lease, use] : slots_) {
    if (!condemned(lease)) continue;
    lost.push_back(lease);
    retired_.insert(lease.allocation);
    if (use.users > 0) in_use_.erase(use.shared);
  }
  for (SlotLease lease : lost) slots_.erase(lease);
  return lost;
}

SlotPool::Answer SlotPool::offer(TaskManagerId task_manager, std::uint64_t version,
                                 std::span<const AllocationId> allocations) {
  Peer& peer = peers_[task_manager];
  peer.silent_beats = 0;
  if (version < peer.version) return {};
  peer.version = version;

  Answer answer;
  const std::set<AllocationId> listed(allocations.begin(), allocations.end());
  answer.lost = retire_if(
      [&](SlotLease lease) { return lease.task_manager == task_manager && !listed.contains(lease.allocation); });
  for (AllocationId allocation : allocations) {
    const SlotLease lease{.task_manager = task_manager, .allocation = allocation};
    if (slots_.contains(lease)) continue;
    if (size() < limit_ && !retired_.contains(allocation)) {
      slots_.emplace(lease, Use{});
    } else {
      retired_.insert(allocation);
      answer.refused.push_back(allocation);
    }
  }
  return answer;
}

std::vector<SlotLease> SlotPool::beat() {
  for (auto& [id, peer] : peers_) ++peer.silent_beats;
  return retire_if([&](SlotLease lease) { return peers_[lease.task_manager].silent_beats > patience_; });
}

std::vector<SlotLease> SlotPool::close() {
  limit_ = 0;
  return retire_if([](SlotLease) { return true; });
}

bool SlotPool::fits(const std::set<SharedSlot>& wanted) const {
  const auto missing = std::ranges::count_if(wanted, [&](SharedSlot shared) { return !in_use_.contains(shared); });
  return std::ssize(in_use_) + missing <= size();
}

SlotLease SlotPool::acquire(SharedSlot shared) {
  if (!in_use_.contains(shared)) {
    const auto vacant = std::ranges::find_if(slots_, [](const auto& slot) { return slot.second.users == 0; });
    WEIR_ASSERT(vacant != slots_.end());
    vacant->second.shared = shared;
    in_use_.emplace(shared, vacant->first);
  }
  const SlotLease lease = in_use_.at(shared);
  ++slots_.at(lease).users;
  return lease;
}

void SlotPool::release(SlotLease lease) {
  const auto slot = slots_.find(lease);
  if (slot != slots_.end() && --slot->second.users == 0) in_use_.erase(slot->second.shared);
}

std::set<TaskManagerId> SlotPool::task_managers() const {
  std::set<TaskManagerId> ids;
  for (const auto& [lease, use] : slots_) ids.insert(lease.task_manager);
  return ids;
}

}  // namespace weir
