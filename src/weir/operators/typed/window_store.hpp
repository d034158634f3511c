#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <weir/checkpoint/operator_state.hpp>

namespace weir::detail {

/// A value for each key in each of many windows, which are known by their start.
///
/// A busy window has a table of its own, which is quick to search and is freed in one step. But a table takes
/// kilobytes, so windows share one until they have had enough records to be worth that.
template <class Key, class Value>
class WindowStore {
 public:
  using Table = KeyedTable<Key, Value>;

  struct Window {
    Timestamp start = 0;
    /// Null while its entries are in the shared table.
    Table* table = nullptr;
    std::vector<EntryId> shared;
    std::size_t rows = 0;
    /// For the operator: entries of `table` by their ids in the next window's table.
    std::vector<EntryId> links;
  };

  WindowStore(OperatorState& state, const std::string& name)
      : tables_(state.sliced<Key, Value>(name)), shared_(state.keyed<SharedKey, Value, SharedCodec>("small " + name)) {
    shared_.for_each([this](EntryId id) { at(shared_.key(id).first, 0).shared.push_back(id); });
    for (const auto& slice : tables_.slices()) promote(at(slice.first, 0));
  }

  [[nodiscard]] bool empty() const { return windows_.empty(); }
  /// The first window that starts at or after `from`, or null.
  [[nodiscard]] Window* first(Timestamp from = min_timestamp) {
    const auto found = windows_.lower_bound(from);
    return found == windows_.end() ? nullptr : &found->second;
  }
  [[nodiscard]] Timestamp first_start() const { return windows_.begin()->first; }

  /// The window, made if need be, and ready for that many more rows.
  [[nodiscard]] Window& at(Timestamp start, std::size_t rows) {
    Window& window = windows_[start];
    window.start = start;
    window.rows += rows;
    if (window.table == nullptr && window.rows >= rows_worth_a_table) promote(window);
    return window;
  }
  [[nodiscard]] static std::size_t size_of(const Window& window) {
    return window.table != nullptr ? window.table->size() : window.shared.size();
  }

  /// Stores `make()` if the key has no value in the window, and else calls `update(value)`. Returns its entry.
  EntryId upsert(Window& window, const Key& key, std::uint64_t hash, auto&& make, auto&& update) {
    if (window.table != nullptr) {
      const EntryId id = window.table->find(key, hash);
      if (id == no_entry) return window.table->insert(key, hash, make());
      update(window.table->mutate(id));
      return id;
    }
    hash = hash_words(hash, window.start);
    const EntryId id = shared_.find(std::pair<Timestamp, const Key&>(window.start, key), hash);
    if (id == no_entry) return window.shared.emplace_back(shared_.insert(SharedKey(window.start, key), hash, make()));
    update(shared_.mutate(id));
    return id;
  }
  [[nodiscard]] const Value& value(const Window& window, EntryId id) const {
    return window.table != nullptr ? window.table->value(id) : shared_.value(id);
  }

  /// Calls `visit(key, value)` for each entry.
  void for_each(const Window& window, auto&& visit) const {
    for (const EntryId id : window.shared) visit(shared_.key(id).second, shared_.value(id));
    if (const Table* table = window.table)
      table->for_each([&](EntryId id) { visit(table->key(id), table->value(id)); });
  }

  /// Hands the first window's entries to `take(key, value)` and removes them, until that returns false or the window
  /// has gone. Nothing may be added to the window once this has begun.
  void take_from_first(auto&& take) {
    Window& window = windows_.begin()->second;
    Table* table = window.table;
    const std::size_t end = table != nullptr ? table->id_limit() : window.shared.size();
    for (bool more = true; taken_ < end; ++taken_) {
      if (!more) return;
      if (table == nullptr) {
        const EntryId id = window.shared[taken_];
        more = take(shared_.key(id).second, shared_.mutate(id));
        shared_.erase(id);
      } else if (table->is_live(taken_)) {
        more = take(table->key(taken_), table->mutate(taken_));
        table->discard(taken_);
      }
    }
    taken_ = 0;
    window.shared.clear();
    drop_first();
  }

  void drop_first() {
    const Window& window = windows_.begin()->second;
    for (const EntryId id : window.shared) shared_.erase(id);
    if (window.table != nullptr) tables_.drop(window.start);
    windows_.erase(windows_.begin());
  }

 private:
  static constexpr std::size_t rows_worth_a_table = 128;
  using SharedKey = std::pair<Timestamp, Key>;

  struct SharedCodec : DefaultCodec<SharedKey, Value> {
    [[nodiscard]] std::uint64_t hash(const SharedKey& key) const { return hash_words(hash_key(key.second), key.first); }
    [[nodiscard]] bool equal(const SharedKey& key, const auto& probe) const {
      return key.first == probe.first && keys_equal<Key>(key.second, probe.second);
    }
    [[nodiscard]] std::int32_t hash_code(const SharedKey& key) const { return key_hash_code(key.second); }
  };

  void promote(Window& window) {
    window.table = &tables_.at(window.start);
    for (const EntryId id : std::exchange(window.shared, {})) {
      const Key& key = shared_.key(id).second;
      window.table->insert(key, hash_key(key), std::move(shared_.mutate(id)));
      shared_.erase(id);
    }
  }

  SlicedTable<Key, Value>& tables_;
  KeyedTable<SharedKey, Value, SharedCodec>& shared_;
  std::map<Timestamp, Window> windows_;
  EntryId taken_ = 0;
};

}  // namespace weir::detail
