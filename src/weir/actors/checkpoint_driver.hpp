#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include <weir/actors/job_host.hpp>
#include <weir/actors/source_driver.hpp>
#include <weir/checkpoint/checkpoint_coordinator.hpp>

namespace weir {

/// Takes a job's checkpoints and savepoints: triggers what its CheckpointCoordinator decides, stores what that has
/// collected, and then commits. It lasts from one restore of the whole job to the next, and must not be destroyed while
/// it is busy.
class CheckpointDriver {
 public:
  CheckpointDriver(JobHost& host, SourceDriver& sources, JobStorage::Start start);

  /// Does whatever has become possible or due.
  void advance();
  [[nodiscard]] std::optional<Nanos> alarm() const;
  /// Says again what may have been lost.
  void beat();

  /// Takes the news of a task that is live, before the Scheduler does.
  void hear(const TaskUpdate& update);
  /// Gives up on the checkpoint in flight, unless it is being stored.
  void interrupt(const std::string& reason);
  void restart(TaskIndex task) { coordinator_.restart(task); }

  /// What a task restarts from.
  [[nodiscard]] RestoredState& baseline() const { return *baseline_; }
  /// Whether I/O is under way that may change the baseline.
  [[nodiscard]] bool is_busy() const { return busy_; }
  /// Whether the job's last checkpoint is being stored, which it is too late to cancel.
  [[nodiscard]] bool is_concluding() const;

 private:
  using Done = std::function<void(const std::exception_ptr&)>;

  void serve(const SnapshotRequestPtr& request);
  void drain();
  void begin(CheckpointId id, CheckpointKind kind, std::string folder, SnapshotRequestPtr request);
  void trigger();
  [[nodiscard]] Checkpoint assemble();
  void store();
  void commit(const JobStorage::Start& stored);
  void complete();
  void fail(const std::exception_ptr& cause);
  void clean_up(const Barrier& barrier);
  void report(const std::string& failure);
  void use_storage(std::function<void(JobStorage&, FencingToken)> work, Done done);

  JobHost& host_;
  const ExecutionGraph& graph_;
  SourceDriver& sources_;
  CheckpointCoordinator coordinator_;
  std::shared_ptr<RestoredState> baseline_;
  std::string state_folder_;
  bool busy_ = false;
  bool draining_ = false;
  CheckpointId last_aborted_ = 0;
  /// Those that have been told of the checkpoint in flight, or to drain, since the last heartbeat.
  std::set<ExecutionId> triggered_;
  std::set<ExecutionId> drained_;

  // Of the checkpoint in flight.
  SnapshotRequestPtr request_;
  CheckpointStatus status_;
};

}  // namespace weir
