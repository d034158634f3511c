#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <weir/checkpoint/checkpoint.hpp>

namespace weir {

/// Entries of a subtask's log of splits, numbered from `first`. `complete`: no more will follow these.
struct SplitAssignment {
  std::uint64_t first = 0;
  std::vector<SplitState> splits;
  bool complete = false;
};

/// Hands one source's splits to its subtasks: each in turn to the subtask that has been given the least weight, so
/// that the same splits are always dealt alike.
///
/// Each attempt at a subtask has a numbered log of what it was given, which can be sent any number of times.
/// Invariant: a checkpoint holds every split that its enumerator state has returned and that is not read to its end,
/// exactly once, however many of them were still on their way.
class SourceCoordinator {
 public:
  /// `restored` may be null. At its own parallelism each subtask gets its own splits back; at another they are dealt.
  SourceCoordinator(int parallelism, const OperatorCheckpoint* restored);

  /// Empty until the enumerator has been asked, in this run or an earlier one.
  [[nodiscard]] const std::optional<EnumeratorState>& enumerator() const { return enumerator_; }
  /// What the enumerator has found, and its state after finding them.
  void add(std::vector<Split> splits, EnumeratorState enumerator);

  /// What the subtask has not confirmed.
  [[nodiscard]] SplitAssignment unconfirmed(int subtask) const;
  /// The subtask's present attempt has received this many entries.
  void confirm(int subtask, std::uint64_t received);
  /// Starts the log of a new attempt: the splits in the last completed checkpoint, and those dealt since.
  void restart(int subtask);

  /// Adds the enumerator, and the splits that the subtasks had not received when they took their snapshots.
  void add_to(OperatorCheckpoint& checkpoint);
  /// The checkpoint last given to add_to is the one to restart from.
  void checkpoint_completed();

 private:
  struct Reader {
    /// The log without its first `trimmed` entries, which a completed checkpoint covers.
    std::vector<SplitState> log;
    std::uint64_t trimmed = 0;
    std::uint64_t confirmed = 0;
    std::vector<SplitState> on_restart;
    /// What `on_restart` and `trimmed` become if the checkpoint in flight completes.
    std::optional<std::vector<SplitState>> next_on_restart;
    std::uint64_t next_trimmed = 0;
    std::uint64_t load = 0;

    void give(const SplitState& split);
    [[nodiscard]] std::vector<SplitState> log_from(std::uint64_t entry) const;
  };

  void deal(const SplitState& split);

  std::vector<Reader> readers_;
  std::optional<EnumeratorState> enumerator_;
};

}  // namespace weir
