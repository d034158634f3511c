#pragma once

#include <atomic>
#include <functional>

namespace weir {

/// Lets one side of a queue sleep without missing the other's next move.
///
/// The sleeper calls `arm`, then looks at the queue again, and sleeps only if it still has to. The other side moves,
/// then calls `ring`. Both are exchanges on one flag, so whichever comes second sees all that preceded the first:
/// either the sleeper sees the move, or the mover sees the flag.
class Doorbell {
 public:
  /// By the sleeper, before it first arms.
  void connect(std::function<void()> wake) { wake_ = std::move(wake); }
  void arm() { armed_.exchange(true); }
  void ring() {
    if (armed_.exchange(false)) wake_();
  }

 private:
  std::atomic<bool> armed_{false};
  std::function<void()> wake_;
};

}  // namespace weir
