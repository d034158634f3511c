#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <weir/checkpoint/checkpoint.hpp>

namespace weir {

/// An operator of the job that is being started.
struct StateClaim {
  OperatorId id;
  /// From uid_hash: stored state with this id is taken in preference.
  std::optional<OperatorId> user_id;
  std::string name;
  int parallelism = 1;
  std::optional<int> max_parallelism;
  /// Operators of one chain have the same number, and must agree on their key groups.
  std::size_t chain = 0;
};

/// A checkpoint's state, matched to a job's operators by id and divided among their subtasks.
class RestoredState {
 public:
  /// `checkpoint` is null for a fresh start; `origin` names it in errors. Throws RestoreError if state has no operator,
  /// unless `may_drop_state`, or if its key groups do not fit.
  RestoredState(CheckpointPtr checkpoint, const std::string& origin, std::span<const StateClaim> claims,
                bool may_drop_state);

  [[nodiscard]] const CheckpointPtr& checkpoint() const { return checkpoint_; }
  /// As it was stored, at the old parallelism. Null if the operator is new.
  [[nodiscard]] const OperatorCheckpoint* stored(OperatorId id) const { return shares_.at(id).stored; }
  [[nodiscard]] int key_groups(OperatorId id) const { return shares_.at(id).key_groups; }
  /// Empty if the operator is new.
  [[nodiscard]] std::optional<SubtaskState> state_of(OperatorId id, int subtask);

  /// Whether every operator is known to have finished, so that there is nothing left to run.
  [[nodiscard]] bool is_finished() const;

 private:
  struct Share {
    const OperatorCheckpoint* stored = nullptr;
    int parallelism = 1;
    int key_groups = 0;
    std::vector<SubtaskState> divided;  ///< Made when first asked for: most checkpoints are never restored.
  };

  void match(const std::string& origin, std::span<const StateClaim> claims, bool may_drop_state);
  void choose_key_groups(const std::string& origin, std::span<const StateClaim> claims);

  CheckpointPtr checkpoint_;
  std::map<OperatorId, Share> shares_;
};

}  // namespace weir
