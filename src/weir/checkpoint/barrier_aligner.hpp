#pragma once

#include <memory>
#include <vector>

#include <weir/checkpoint/barrier.hpp>

namespace weir {

/// Decides when a barrier has arrived on all of a subtask's channels, and which of them must wait until then.
/// A channel that has ended counts as having delivered every barrier. A newer barrier supersedes the one being aligned,
/// and one that was passed, superseded or aborted is ignored.
class BarrierAligner {
 public:
  /// Without `exactly_once` only savepoints hold channels back.
  BarrierAligner(std::size_t channels, bool exactly_once);

  /// From the coordinator, and not through a channel.
  void trigger(std::shared_ptr<const Barrier> barrier);
  void arrived(std::size_t channel, const std::shared_ptr<const Barrier>& barrier);
  void ended(std::size_t channel);
  /// This checkpoint and all before it.
  void abort(CheckpointId id);

  [[nodiscard]] bool aligning() const { return current_ != nullptr; }
  [[nodiscard]] CheckpointId current_id() const { return current_ ? current_->id : 0; }
  [[nodiscard]] bool blocked(std::size_t channel) const;
  /// The barrier, once, if it is complete. That unblocks all channels.
  [[nodiscard]] std::shared_ptr<const Barrier> take_aligned();

 private:
  bool exactly_once_;
  /// For each channel, the newest barrier that it has delivered.
  std::vector<CheckpointId> delivered_;
  std::shared_ptr<const Barrier> current_;
  CheckpointId newest_ = 0;
};

}  // namespace weir
