#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <weir/graph/cluster_ids.hpp>

namespace weir {

/// Subtasks with the same number run in the same slot: those of one slot sharing group with the same index.
using SharedSlot = int;

struct SlotLease {
  TaskManagerId task_manager = 0;
  AllocationId allocation = 0;
  friend auto operator<=>(const SlotLease&, const SlotLease&) = default;
};

/// The slots that one job holds, and which of its subtasks' shared slots each one stands for.
/// Invariant: a lease that was lost or refused is never accepted again, however late its offer arrives.
class SlotPool {
 public:
  /// Holds at most `limit` slots. A TaskManager is lost after more than `patience` heartbeats without an offer.
  SlotPool(int limit, int patience) : limit_(limit), patience_(patience) {}

  struct Answer {
    std::vector<AllocationId> refused;  ///< To be given back.
    std::vector<SlotLease> lost;        ///< Held until this offer, which no longer lists them.
  };
  /// `allocations` is everything that the TaskManager holds for this job; a higher version replaces a lower one.
  Answer offer(TaskManagerId task_manager, std::uint64_t version, std::span<const AllocationId> allocations);

  /// One heartbeat has passed. Returns the leases of the TaskManagers that are lost.
  std::vector<SlotLease> beat();

  /// Gives up every slot, and refuses all from here on.
  std::vector<SlotLease> close();

  /// True if every one of these could be acquired at once.
  [[nodiscard]] bool fits(const std::set<SharedSlot>& wanted) const;
  /// Adds one user to a shared slot. Requires fits({shared}).
  SlotLease acquire(SharedSlot shared);
  /// Removes one user. Does nothing if the lease has been lost.
  void release(SlotLease lease);

  [[nodiscard]] int size() const { return static_cast<int>(slots_.size()); }
  [[nodiscard]] std::set<TaskManagerId> task_managers() const;

 private:
  struct Use {
    SharedSlot shared = 0;
    int users = 0;
  };
  struct Peer {
    std::uint64_t version = 0;
    int silent_beats = 0;
  };

  template <class Predicate>
  std::vector<SlotLease> retire_if(Predicate condemned);

  int limit_;
  int patience_;
  std::map<SlotLease, Use> slots_;
  std::map<SharedSlot, SlotLease> in_use_;
  std::map<TaskManagerId, Peer> peers_;
  std::set<AllocationId> retired_;
};

}  // namespace weir
