#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weir/checkpoint/barrier.hpp>
#include <weir/checkpoint/operator_state.hpp>
#include <weir/checkpoint/state_files.hpp>

namespace weir {

/// One subtask's keyed state on its way into one checkpoint. Capturing is instant, and the subtask then calls `step`
/// between batches. A table is stored as its changes since the last completed checkpoint, until those add up to so
/// much that it is better stored afresh. Destroying the snapshot abandons it. A subtask has one at a time.
class KeyedSnapshot {
 public:
  enum class Progress {
    working,
    waiting,  ///< For the disk; `wake` will be called.
    done,
  };

  KeyedSnapshot(const Barrier& barrier, const std::string& attempt_id, std::uint64_t inline_limit, Services services,
                std::function<void()> wake);
  KeyedSnapshot(const KeyedSnapshot&) = delete;
  KeyedSnapshot& operator=(const KeyedSnapshot&) = delete;
  ~KeyedSnapshot();

  /// Captures an operator's tables as they stand, for its place in TaskSnapshot::operators.
  void capture(const OperatorState& state, int key_groups, std::size_t place);
  /// After the last capture. Does a fraction of a millisecond of work. Throws Error if a write has failed.
  [[nodiscard]] Progress step();
  /// Once it is done.
  void add_to(TaskSnapshot& snapshot);

 private:
  struct Capture;
  struct CapturedState {
    std::size_t place;
    KeyedStateSnapshot description;
  };

  [[nodiscard]] Capture begin(const std::shared_ptr<TrackedTable>& tracked, int key_groups) const;

  Barrier barrier_;
  SegmentWriter writer_;
  std::vector<CapturedState> states_;
  std::vector<Capture> captures_;
  std::size_t next_capture_ = 0;
};

}  // namespace weir
