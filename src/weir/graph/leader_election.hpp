#pragma once

#include <map>
#include <optional>

#include <weir/graph/cluster_ids.hpp>

namespace weir {

struct Leadership {
  int candidate = 0;
  FencingToken token = 0;
};

/// A lease that candidates compete for, each once in every heartbeat.
///
/// Patience is counted in a rival's heartbeats, not in time, so a process that was suspended as a whole keeps its
/// leader. A leader that stalled alone may still believe that it leads: only its token makes it harmless.
class LeaderElection {
 public:
  /// A rival takes over after it has seen `patience` of its own heartbeats pass without a renewal.
  explicit LeaderElection(int patience) : patience_(patience) {}

  /// Renews the candidate's lease, or takes a vacant or expired one. Returns its token if it leads.
  std::optional<FencingToken> contend(int candidate);

  [[nodiscard]] std::optional<Leadership> leader() const { return leader_; }

 private:
  int patience_;
  std::optional<Leadership> leader_;
  std::map<int, int> waited_;  ///< For each rival, its heartbeats since the last renewal.
};

}  // namespace weir
