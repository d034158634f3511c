#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <weir/checkpoint/keyed_snapshot.hpp>
#include <weir/operators/task.hpp>

namespace weir {

/// A subtask's side of checkpoints: it gathers its operators' state as a barrier passes them, writes it in the
/// background, and acknowledges once that and the sinks' own writes are durable.
class TaskCheckpoints {
 public:
  TaskCheckpoints(const TaskSpec& task, std::function<void()> wake) : task_(task), wake_(std::move(wake)) {}

  /// As the barrier enters the chain. It supersedes an unfinished snapshot.
  void begin(const Barrier& barrier, Nanos alignment_time);
  void capture(const Barrier& barrier, std::size_t place, SubtaskState state, const OperatorState& keyed);
  void abort(CheckpointId id);
  void make_durable(std::size_t place, std::function<void()> work);

  /// Does a little of the writing, and reports an outcome. True if more can be done at once; otherwise `wake` will be
  /// called when there is.
  [[nodiscard]] bool advance(std::vector<TaskReport>& reports);
  /// The operator whose write could not be made durable, and why.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::exception_ptr>> failed_write() const;
  /// Whether nothing is left to write.
  [[nodiscard]] bool settled() const { return !pending_ && writes_.empty(); }
  /// Whether a stopping savepoint has passed the whole chain, so that the subtask must hold still.
  [[nodiscard]] bool stopped() const { return stopped_by_ != 0; }

 private:
  struct Write;
  struct Pending {
    CheckpointId id = 0;
    std::unique_ptr<KeyedSnapshot> keyed;
    TaskSnapshot snapshot;
    std::size_t captured = 0;
    /// The sinks' writes below this number belong to it.
    std::uint64_t writes_before = 0;
  };

  void note_hold(Nanos began);

  const TaskSpec& task_;
  std::function<void()> wake_;
  std::optional<Pending> pending_;
  std::vector<std::shared_ptr<Write>> writes_;
  std::uint64_t writes_started_ = 0;

  CheckpointId stopped_by_ = 0;
};

}  // namespace weir
