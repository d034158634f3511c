#include <weir/graph/leader_election.hpp>

namespace weir {

std::optional<FencingToken> LeaderElection::contend(int candidate) {
  if (!leader_ || leader_->candidate != candidate) {
    if (leader_ && ++waited_[candidate] <= patience_) return std::nullopt;
    leader_ = Leadership{.candidate = candidate, .token = leader_ ? leader_->token + 1 : 1};
  }
  waited_.clear();
  return leader_->token;
}

}  // namespace weir
