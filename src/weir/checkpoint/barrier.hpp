#pragma once

#include <string>

#include <weir/core/ids.hpp>
#include <weir/core/time.hpp>

namespace weir {

enum class CheckpointKind {
  checkpoint,  ///< Incremental.
  savepoint,   ///< Self-contained.
  stop,        ///< A savepoint after which each task holds still until it is cancelled.
};

/// Divides each stream into the records that a checkpoint covers and those that it does not.
/// A job has one checkpoint in flight at a time: a barrier supersedes all earlier ones.
struct Barrier {
  CheckpointId id = 0;
  CheckpointKind kind = CheckpointKind::checkpoint;
  /// The newest completed checkpoint, never a savepoint. Its files are kept, and its committables have been committed.
  CheckpointId last_completed = 0;
  /// An existing folder for the state files. If empty, all state stays in the snapshot itself.
  std::string folder;
  Timestamp triggered_at = 0;
};

}  // namespace weir
