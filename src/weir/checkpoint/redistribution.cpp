#include <algorithm>

#include <weir/checkpoint/redistribution.hpp>

namespace weir {
namespace {

std::vector<Bytes>& items_of(SubtaskState& subtask, const ListStateSnapshot& list) {
  const auto found = std::ranges::find(subtask.lists, list.name, &ListStateSnapshot::name);
  if (found != subtask.lists.end()) return found->items;
  subtask.lists.push_back({list.name, list.layout, list.redistribution, {}});
  return subtask.lists.back().items;
}

void redistribute_lists(std::span<const SubtaskState> stored, std::span<SubtaskState> restored) {
  std::map<std::string, std::size_t> dealt;
  for (std::size_t from = 0; from < stored.size(); ++from) {
    for (const ListStateSnapshot& list : stored[from].lists) {
      if (list.redistribution == Redistribution::split && stored.size() != restored.size()) {
        // What a finished subtask holds has had its effect, which a subtask that goes on would repeat.
        if (stored[from].finished && !restored.front().finished) continue;
        for (const Bytes& item : list.items)
          items_of(restored[dealt[list.name]++ % restored.size()], list).push_back(item);
        continue;
      }
      for (std::size_t to = 0; to < restored.size(); ++to) {
        if (list.redistribution != Redistribution::union_all && to % stored.size() != from) continue;
        std::vector<Bytes>& items = items_of(restored[to], list);
        items.insert(items.end(), list.items.begin(), list.items.end());
      }
    }
  }
}

/// Keyed state must not see time go back, or a window would open again. Anything else must not see it leap ahead.
Timestamp rescaled_watermark(std::span<const SubtaskState> stored) {
  Timestamp least = max_timestamp;
  Timestamp greatest_keyed = min_timestamp;
  for (const SubtaskState& subtask : stored) {
    least = std::min(least, subtask.watermark);
    if (!subtask.keyed.empty()) greatest_keyed = std::max(greatest_keyed, subtask.watermark);
  }
  return std::max(least, greatest_keyed);
}

}  // namespace

std::vector<SubtaskState> redistribute(std::span<const SubtaskState> stored, int parallelism, int key_groups) {
  std::vector<SubtaskState> restored(static_cast<std::size_t>(parallelism));
  if (stored.empty()) return restored;
  const bool rescaled = stored.size() != restored.size();
  const Timestamp watermark = rescaled_watermark(stored);
  const bool finished = std::ranges::all_of(stored, &SubtaskState::finished);
  for (std::size_t index = 0; index < restored.size(); ++index) {
    SubtaskState& subtask = restored[index];
    subtask.operator_id = stored.front().operator_id;
    subtask.key_groups = KeyGroupRange::of_subtask(static_cast<int>(index), parallelism, key_groups);
    subtask.watermark = rescaled ? watermark : stored[index].watermark;
    subtask.finished = rescaled ? finished : stored[index].finished;
    for (const SubtaskState& old : stored) {
      if (!old.key_groups.overlaps(subtask.key_groups)) continue;
      subtask.keyed.insert(subtask.keyed.end(), old.keyed.begin(), old.keyed.end());
    }
  }
  for (std::size_t from = 0; from < stored.size(); ++from) {
    for (const auto& [name, count] : stored[from].counters) restored[from % restored.size()].counters[name] += count;
  }
  redistribute_lists(stored, restored);
  return restored;
}

}  // namespace weir
