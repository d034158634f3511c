#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <weir/actors/runtime.hpp>
#include <weir/checkpoint/checkpoint_coordinator.hpp>
#include <weir/checkpoint/source_coordinator.hpp>
#include <weir/graph/cluster_ids.hpp>
#include <weir/graph/slot_manager.hpp>
#include <weir/graph/states.hpp>
#include <weir/operators/task.hpp>

/// Every message between nodes may be lost, repeated or overtaken. So each one states all that its sender knows or
/// wants of one thing, and what still matters is said again with the next heartbeat.
namespace weir {

// Within a JobManager's node.

struct JobSubmitted {};
struct JobEnded {
  JobId job;
};
struct Deposed {};
/// The job's record has a new request, or has been cancelled.
struct ClientCalled {};
/// What to do now that some I/O is done.
struct Continuation {
  std::function<void()> run;
};
struct RequireSlots {
  JobId job;
  SlotDemand demand;
};

// Between the ResourceManager and a TaskManager.

struct LeaderElected {};
struct ReportSlots {
  TaskManagerId task_manager = 0;
  SlotTable table;
};
struct AllocateSlot {
  SlotGrant grant;
  Address master;
};

// From a JobMaster to a subtask, through its TaskManager.

struct TriggerCheckpoint {
  Barrier barrier;
};
struct AbortCheckpoint {
  CheckpointId id = 0;
};
struct ConfirmCheckpoint {
  CheckpointId id = 0;
};
struct DrainSource {};
struct CancelTask {};
/// Makes it fail as if its code had thrown.
struct FailTask {
  std::string cause;
};
using TaskCommand = std::variant<TriggerCheckpoint, AbortCheckpoint, ConfirmCheckpoint, SplitAssignment, DrainSource,
                                 CancelTask, FailTask>;

struct TaskDeployment {
  std::string name;
  TaskSpec spec;
  bool own_thread = false;
  std::optional<SplitAssignment> splits;
};

/// Names an attempt to its TaskManager.
struct TaskHandle {
  AllocationId allocation = 0;
  ExecutionId execution;
};
struct DeployTask {
  TaskHandle task;
  std::shared_ptr<const TaskDeployment> deployment;
};
struct CommandTask {
  TaskHandle task;
  TaskCommand command;
};

// Between a JobMaster and a TaskManager.

/// All that the TaskManager holds for the job. It is also its heartbeat.
struct OfferSlots {
  TaskManagerId task_manager = 0;
  std::uint64_t version = 0;
  std::vector<AllocationId> allocations;
  std::uint64_t managed_memory = 0;  ///< Of each.
};
struct FreeSlots {
  std::vector<AllocationId> allocations;
};
/// Asks for a TaskUpdate on each of these.
struct Heartbeat {
  JobId job;
  std::vector<TaskHandle> tasks;
};

/// All that is known of an attempt. Its latest answer to a checkpoint travels with its state, so that a JobMaster
/// cannot learn of a task's finish without learning of the barrier that it passed on before.
struct TaskUpdate {
  TaskHandle task;
  TaskState state = TaskState::initializing;
  std::uint64_t splits_received = 0;
  CheckpointId answered = 0;
  TaskSnapshotPtr snapshot;  ///< Null if it declined.
  std::string decline_reason;
  TaskSnapshotPtr final_snapshot;
  TaskFailed failure;
};

// To a subtask.

/// A channel has room or data, or some I/O is done. It comes through shared memory, so it is never lost.
struct DoorbellRang {};
/// From itself, behind whatever else is in its mailbox.
struct KeepWorking {};

using Message = std::variant<JobSubmitted, JobEnded, Deposed, ClientCalled, Continuation, RequireSlots, LeaderElected,
                             ReportSlots, AllocateSlot, DeployTask, CommandTask, OfferSlots, FreeSlots, Heartbeat,
                             TaskUpdate, DoorbellRang, KeepWorking>;

struct Letter {
  Message message;
  Address sender;
  /// The leadership under which it was sent.
  FencingToken token = 0;
};

void post(const Address& to, Message message, Address sender = {}, FencingToken token = 0);

/// For traces: "a deployment", "a heartbeat".
[[nodiscard]] std::string_view kind_of(const Letter& letter);
[[nodiscard]] bool is_doorbell(const Letter& letter);

/// Makes one visitor of several lambdas.
template <class... Handlers>
struct Handle : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Handle(Handlers...) -> Handle<Handlers...>;

}  // namespace weir
