#include <algorithm>

#include <weir/checkpoint/source_coordinator.hpp>
#include <weir/core/errors.hpp>

namespace weir {

SourceCoordinator::SourceCoordinator(int parallelism, const OperatorCheckpoint* restored) : readers_(parallelism) {
  if (restored == nullptr) return;
  enumerator_ = restored->enumerator;
  const bool rescaled = restored->subtasks.size() != readers_.size();
  std::size_t longest = 0;
  for (const SubtaskState& state : restored->subtasks) longest = std::max(longest, state.splits.size());
  // Across the subtasks first, which keeps the splits close to the order in which they were found.
  for (std::size_t place = 0; place < longest; ++place) {
    for (std::size_t subtask = 0; subtask < restored->subtasks.size(); ++subtask) {
      const std::vector<SplitState>& splits = restored->subtasks[subtask].splits;
      if (place >= splits.size()) continue;
      if (rescaled) {
        deal(splits[place]);
      } else {
        readers_[subtask].give(splits[place]);
      }
    }
  }
}

void SourceCoordinator::add(std::vector<Split> splits, EnumeratorState enumerator) {
  for (Split& split : splits) deal({.split = std::move(split)});
  enumerator_ = std::move(enumerator);
}

SplitAssignment SourceCoordinator::unconfirmed(int subtask) const {
  const Reader& reader = readers_[subtask];
  const std::uint64_t first = std::max(reader.confirmed, reader.trimmed);
  return {.first = first, .splits = reader.log_from(first), .complete = enumerator_ && enumerator_->exhausted};
}

void SourceCoordinator::confirm(int subtask, std::uint64_t received) {
  readers_[subtask].confirmed = std::max(readers_[subtask].confirmed, received);
}

void SourceCoordinator::restart(int subtask) {
  Reader& reader = readers_[subtask];
  reader = {.log = reader.on_restart, .on_restart = reader.on_restart, .load = reader.load};
}

void SourceCoordinator::add_to(OperatorCheckpoint& checkpoint) {
  checkpoint.enumerator = enumerator_;
  for (std::size_t subtask = 0; subtask < readers_.size(); ++subtask) {
    Reader& reader = readers_[subtask];
    SubtaskState& state = checkpoint.subtasks[subtask];
    reader.next_trimmed = state.splits_received;
    for (SplitState& split : reader.log_from(state.splits_received)) state.splits.push_back(std::move(split));
    reader.next_on_restart = state.splits;
  }
}

void SourceCoordinator::checkpoint_completed() {
  for (Reader& reader : readers_) {
    WEIR_ASSERT(reader.next_on_restart);
    reader.on_restart = std::move(*reader.next_on_restart);
    reader.next_on_restart.reset();
    reader.log = reader.log_from(reader.next_trimmed);
    reader.trimmed = reader.next_trimmed;
  }
}

void SourceCoordinator::deal(const SplitState& split) {
  std::ranges::min_element(readers_, {}, &Reader::load)->give(split);
}

void SourceCoordinator::Reader::give(const SplitState& split) {
  log.push_back(split);
  on_restart.push_back(split);
  if (next_on_restart) next_on_restart->push_back(split);
  load += std::max<std::uint64_t>(split.split.weight, 1);
}

std::vector<SplitState> SourceCoordinator::Reader::log_from(std::uint64_t entry) const {
  WEIR_ASSERT(entry >= trimmed && entry - trimmed <= log.size());
  return {log.begin() + static_cast<std::ptrdiff_t>(entry - trimmed), log.end()};
}

}  // namespace weir
