#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <weir/graph/cluster_ids.hpp>

namespace weir {

/// How many slots a job asks for. It gets none until it can have `minimum`, so two jobs never hold half each.
struct SlotDemand {
  int minimum = 0;
  int wanted = 0;
  friend bool operator==(const SlotDemand&, const SlotDemand&) = default;
};

/// A TaskManager's whole slot table. A report with a higher version replaces the ones before it.
struct SlotTable {
  std::uint64_t version = 0;
  std::vector<std::optional<JobId>> owners;
};

struct SlotGrant {
  TaskManagerId task_manager = 0;
  int slot = 0;
  JobId job;
  AllocationId allocation = 0;
};

/// The ResourceManager's decisions: which slot goes to which job, and which TaskManagers are lost.
///
/// The TaskManagers' reports are the truth. A grant that no report confirms is forgotten after two heartbeats, and
/// made again; a job that gets too many slots that way gives them back.
class SlotManager {
 public:
  /// A TaskManager is lost after more than `patience` heartbeats without a report.
  SlotManager(FencingToken token, int patience);

  /// Counts on a TaskManager that has not reported yet, so that no second one is started in its place.
  void expect(TaskManagerId task_manager, int slots);
  void report(TaskManagerId task_manager, const SlotTable& table);

  /// Replaces the job's demand. Wanting no slots withdraws it.
  void require(JobId job, SlotDemand demand);

  /// One heartbeat has passed. Returns the TaskManagers that are lost.
  std::vector<TaskManagerId> beat();

  /// Grants free slots, to the job with the lowest id first.
  std::vector<SlotGrant> assign();

  /// How many more slots would satisfy every job, beyond those that are free or expected.
  [[nodiscard]] int shortfall() const;
  [[nodiscard]] int task_managers() const { return static_cast<int>(managers_.size()); }

 private:
  struct Slot {
    std::optional<JobId> owner;
    int unconfirmed_beats = 0;  ///< Above 0 while `owner` comes from a grant, not from a report.
  };
  struct Manager {
    std::vector<Slot> slots;
    std::optional<std::uint64_t> version;  ///< Empty until it reports.
    int silent_beats = 0;
  };

  [[nodiscard]] std::map<JobId, int> held_slots() const;

  int patience_;
  AllocationId next_allocation_;
  std::map<TaskManagerId, Manager> managers_;
  std::map<JobId, SlotDemand> demands_;
};

}  // namespace weir
