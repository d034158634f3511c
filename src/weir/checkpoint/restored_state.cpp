#include <algorithm>

#include <fmt/format.h>

#include <weir/checkpoint/redistribution.hpp>
#include <weir/checkpoint/restored_state.hpp>
#include <weir/core/errors.hpp>

namespace weir {

RestoredState::RestoredState(CheckpointPtr checkpoint, const std::string& origin, std::span<const StateClaim> claims,
                             bool may_drop_state)
    : checkpoint_(std::move(checkpoint)) {
  for (const StateClaim& claim : claims) shares_[claim.id].parallelism = claim.parallelism;
  if (checkpoint_) match(origin, claims, may_drop_state);
  choose_key_groups(origin, claims);
}

void RestoredState::match(const std::string& origin, std::span<const StateClaim> claims, bool may_drop_state) {
  std::map<OperatorId, const OperatorCheckpoint*> unclaimed;
  for (const OperatorCheckpoint& stored : checkpoint_->operators) unclaimed.emplace(stored.id, &stored);
  const auto take = [&](const StateClaim& claim, OperatorId id) {
    const OperatorCheckpoint*& stored = shares_[claim.id].stored;
    if (stored == nullptr && unclaimed.contains(id)) stored = unclaimed.extract(id).mapped();
  };
  for (const StateClaim& claim : claims) take(claim, claim.user_id.value_or(claim.id));
  for (const StateClaim& claim : claims) take(claim, claim.id);

  std::vector<std::string> orphans;
  for (const auto& [id, stored] : unclaimed) {
    if (!stored->has_state()) continue;
    // An operator of the same kind that found no state is likely to be what this one became.
    const auto kind_of = [](std::string_view name) { return name.substr(0, name.find('(')); };
    const auto heir = std::ranges::find_if(claims, [&, &name = stored->name](const StateClaim& claim) {
      return shares_[claim.id].stored == nullptr && kind_of(claim.name) == kind_of(name);
    });
    const std::string change = heir == claims.end()         ? ""
                               : heir->name != stored->name ? fmt::format(", where this job has '{}'", heir->name)
                                                            : ", whose input or stored columns differ in this job";
    orphans.push_back(fmt::format("'{}' (id {}){}", stored->name, id.hex(), change));
  }
  if (!orphans.empty() && !may_drop_state) {
    throw RestoreError(
        fmt::format("cannot restore from '{}': no operator of this job claims the state of {}. The operator was "
                    "removed or changed, "
                    "or its uid was. To drop that state, set execution.state-recovery.ignore-unclaimed-state.",
                    origin, fmt::join(orphans, ", ")));
  }
}

void RestoredState::choose_key_groups(const std::string& origin, std::span<const StateClaim> claims) {
  std::map<std::size_t, int> of_chain;
  for (const StateClaim& claim : claims) {
    const OperatorCheckpoint* stored = shares_[claim.id].stored;
    if (stored == nullptr || !stored->has_keyed_state()) continue;
    const int wanted = of_chain.emplace(claim.chain, claim.max_parallelism.value_or(stored->key_groups)).first->second;
    if (wanted != stored->key_groups) {
      throw RestoreError(fmt::format(
          "cannot restore '{0}' with a maximum parallelism of {1}: its state in '{2}' has {3} key groups, and that "
          "cannot change. Set its maximum parallelism to {3}, or leave it unset.",
          claim.name, wanted, origin, stored->key_groups));
    }
    if (claim.parallelism > stored->key_groups) {
      throw RestoreError(
          fmt::format("cannot restore '{0}' at parallelism {1}: its state in '{2}' has only {3} key groups. "
                      "Use a parallelism of at most {3}, or start afresh and lose the state.",
                      claim.name, claim.parallelism, origin, stored->key_groups));
    }
  }
  for (const StateClaim& claim : claims) {
    const int unbound = claim.max_parallelism.value_or(default_max_parallelism(claim.parallelism));
    shares_[claim.id].key_groups = of_chain.emplace(claim.chain, unbound).first->second;
  }
}

std::optional<SubtaskState> RestoredState::state_of(OperatorId id, int subtask) {
  Share& share = shares_.at(id);
  if (share.stored == nullptr) return std::nullopt;
  if (share.divided.empty()) share.divided = redistribute(share.stored->subtasks, share.parallelism, share.key_groups);
  SubtaskState state = share.divided[subtask];
  state.operator_id = id;
  return state;
}

bool RestoredState::is_finished() const {
  return checkpoint_ && checkpoint_->is_final &&
         std::ranges::all_of(shares_, [](const auto& share) { return share.second.stored != nullptr; });
}

}  // namespace weir
