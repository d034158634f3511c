#pragma once

#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include <weir/checkpoint/hash_index.hpp>
#include <weir/core/time.hpp>

namespace weir {

/// When to look at each entry of a table again. It is not stored: fill it from the restored entries.
///
/// An entry's value has a `mutable Timestamp due`, max_timestamp at first. A time that moves later, as a session's end
/// does with each row, costs nothing: the entry comes up early, and is scheduled again.
class DueQueue {
 public:
  template <class Table>
  void schedule(const Table& table, EntryId id, Timestamp time) {
    if (time >= table.value(id).due) return;
    table.value(id).due = time;
    queue_.emplace(time, id);
  }

  [[nodiscard]] std::optional<Timestamp> next_time() const {
    return queue_.empty() ? std::nullopt : std::optional(queue_.top().first);
  }

  /// Takes out the earliest entry that is due by `limit`, with the time that it was due.
  template <class Table>
  std::optional<std::pair<Timestamp, EntryId>> pop(const Table& table, Timestamp limit) {
    while (!queue_.empty() && queue_.top().first <= limit) {
      const auto [time, id] = queue_.top();
      queue_.pop();
      if (!table.is_live(id) || table.value(id).due != time) continue;
      table.value(id).due = max_timestamp;
      return std::pair(time, id);
    }
    return std::nullopt;
  }

 private:
  using Item = std::pair<Timestamp, EntryId>;
  std::priority_queue<Item, std::vector<Item>, std::greater<>> queue_;
};

}  // namespace weir
