#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <weir/checkpoint/barrier.hpp>
#include <weir/checkpoint/snapshot.hpp>
#include <weir/core/configuration.hpp>

namespace weir {

using TaskSnapshotPtr = std::shared_ptr<const TaskSnapshot>;

struct CheckpointPolicy {
  /// From the `execution.checkpointing.*` options.
  [[nodiscard]] static CheckpointPolicy from(const Configuration& options);

  /// From the start of one to the start of the next. Zero: only on request.
  Nanos interval{};
  /// From the end of one to the start of the next.
  Nanos min_pause{};
  Nanos timeout = std::chrono::minutes(10);
  /// How many may fail in a row before the job does.
  std::int64_t tolerable_failures = 0;
};

/// Decides when a checkpoint starts, and when it has a snapshot for every task. One is in flight at a time: it is
/// collected, then stored by the owner, then ended.
///
/// A task that has finished is represented by its final snapshot, unless it acknowledged the checkpoint first. So the
/// owner must pass on a task's acknowledgement before its finish.
class CheckpointCoordinator {
 public:
  CheckpointCoordinator(CheckpointPolicy policy, std::size_t tasks) : policy_(policy), finals_(tasks) {}

  /// Sets the first periodic checkpoint one interval from now, or `at_once`.
  void start_schedule(Nanos now, bool at_once);
  /// When the next periodic checkpoint should begin. Empty if there are none, or one is in flight.
  [[nodiscard]] std::optional<Nanos> next_due() const;

  /// Requires that none is in flight. Fills in the barrier's `last_completed`.
  void begin(Barrier barrier, Nanos now);
  /// The checkpoint in flight, or null.
  [[nodiscard]] const Barrier* pending() const { return pending_ ? &pending_->barrier : nullptr; }
  [[nodiscard]] Nanos pending_since() const { return last_begun_; }
  /// When to give up. Empty unless snapshots are awaited.
  [[nodiscard]] std::optional<Nanos> deadline() const;

  /// Whether checkpoint `id` is in flight and still lacks this task's snapshot.
  [[nodiscard]] bool awaits(std::size_t task, CheckpointId id) const;
  /// False if it is late or repeated.
  bool acknowledge(std::size_t task, CheckpointId id, TaskSnapshotPtr snapshot);
  void finish(std::size_t task, TaskSnapshotPtr final_snapshot);
  /// The task gets a new attempt. Requires that no checkpoint is in flight.
  void restart(std::size_t task);

  /// Whether the checkpoint in flight has all of its snapshots.
  [[nodiscard]] bool is_collected() const { return pending_ && pending_->awaited == 0; }
  /// Whether they are all final ones.
  [[nodiscard]] bool is_final() const { return is_collected() && pending_->snapshots == finals_; }
  /// By task.
  [[nodiscard]] const std::vector<TaskSnapshotPtr>& snapshots() const { return pending_->snapshots; }

  /// It has been stored and, unless it is a plain savepoint, committed.
  void complete(Nanos now);
  /// It ends through no fault of its own, as when a task fails.
  void abort(Nanos now);
  /// It was declined, timed out or could not be stored. True if that is one failure too many.
  [[nodiscard]] bool fail(Nanos now);

 private:
  struct Pending {
    Barrier barrier;
    std::vector<TaskSnapshotPtr> snapshots;
    std::size_t awaited = 0;
  };

  void drop_committed_from_finals();

  CheckpointPolicy policy_;
  std::vector<TaskSnapshotPtr> finals_;
  std::optional<Pending> pending_;
  CheckpointId last_completed_ = 0;
  Nanos last_begun_{};
  Nanos next_due_{};
  std::int64_t failures_in_a_row_ = 0;
};

}  // namespace weir
