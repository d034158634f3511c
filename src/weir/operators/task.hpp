#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <weir/operators/channel.hpp>
#include <weir/operators/metrics.hpp>
#include <weir/operators/operator_spec.hpp>

namespace weir {

struct TaskInput {
  std::shared_ptr<Channel> channel;
  /// 0, or 1 for the second of two.
  int input = 0;
};

struct TaskOutput {
  Partitioning partitioning;
  /// The consumer's.
  int key_groups = 128;
  /// In order of the consumer's subtasks.
  std::vector<std::shared_ptr<Channel>> channels;
};

/// All that one attempt at a subtask needs. It can be copied.
struct TaskSpec {
  std::shared_ptr<const JobContext> job;
  std::shared_ptr<const ChainSpec> chain;
  int subtask = 0;
  int parallelism = 1;
  int key_groups = 128;
  int attempt = 0;
  /// Unlike that of any other attempt at any subtask of any job, and safe in a file's name.
  std::string attempt_id;
  /// The managed memory for each unit of an operator's weight.
  std::uint64_t managed_memory_per_weight = 0;
  std::vector<TaskInput> inputs;
  /// As numbered by the chain's links.
  std::vector<TaskOutput> outputs;
  /// Matched to operators by operator_id, which is OperatorSpec::id. Empty for a fresh start.
  std::vector<SubtaskState> restored;
  std::shared_ptr<TaskMetrics> metrics;
};

/// State has been restored and operators opened: from INITIALIZING to RUNNING.
struct TaskOpened {};
struct CheckpointAcknowledged {
  CheckpointId id = 0;
  TaskSnapshot snapshot;
};
struct CheckpointDeclined {
  CheckpointId id = 0;
  std::string reason;
};
/// The last report. A checkpoint whose barrier the task passed on was acknowledged or declined before it; for any
/// other, this snapshot stands.
struct TaskFinished {
  TaskSnapshot snapshot;
};
/// The last report.
struct TaskFailed {
  std::string operator_name;
  std::string cause;
  /// A retry cannot cure it.
  bool permanent = false;
};
using TaskReport = std::variant<TaskOpened, CheckpointAcknowledged, CheckpointDeclined, TaskFinished, TaskFailed>;

/// The outcome of a slice of work.
struct Slice {
  enum class Next {
    run_again,  ///< Once the mailbox has had its turn.
    park,       ///< Until `wake` is called, `wake_after` has passed, or it is given a command.
    ended,
  };
  Next next = Next::park;
  std::optional<Nanos> wake_after;
  std::vector<TaskReport> reports;
  /// The checkpoint whose barrier has come on some channels and not yet on all, or 0.
  CheckpointId aligning = 0;
};

/// One attempt at a subtask: its inputs, its chain and its outputs. It knows nothing of actors, never waits and never
/// throws. Its host calls it from one thread at a time, and calls `run` after each command. Extra runs are harmless.
/// Destroying it cancels it, and closes its operators.
class Task {
 public:
  /// `wake` asks the host for a run. It is called from any thread, at most once between runs, and perhaps after the
  /// task has gone. Channels keep it, so it should not own the host.
  Task(TaskSpec spec, std::function<void()> wake);
  ~Task();

  /// Works for about a millisecond at most, unless a user's function takes longer. The first run opens the operators.
  [[nodiscard]] Slice run();

  /// Starts a checkpoint here, for a source or a task whose producers have all finished. Repeats are ignored.
  void trigger(const Barrier& barrier);
  /// Gives up on this checkpoint and all before it.
  void abort_checkpoint(CheckpointId id);
  void checkpoint_completed(CheckpointId id);

  /// For a source: entries of its log of assignments, numbered from `first`, where this attempt's log starts at 0.
  /// Repeated entries are ignored, as is a message that leaves a gap. `complete`: no more will follow these.
  /// Until it has had one such call, even an empty one, it holds its watermark back.
  void assign_splits(std::uint64_t first, const std::vector<SplitState>& splits, bool complete);
  [[nodiscard]] std::uint64_t splits_received() const;
  /// For a source: ends its input here, as if its splits had ended.
  void drain();

 private:
  class Runner;
  std::unique_ptr<Runner> runner_;
};

}  // namespace weir
