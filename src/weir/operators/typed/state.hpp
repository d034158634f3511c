#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <weir/operators/typed/key_scope.hpp>
#include <weir/operators/typed/vector_queue.hpp>

// Handles on keyed state, which a function gets from its RuntimeContext in `open`. Each call concerns the current
// key. A reference that one returns lasts until the state next changes, and no longer than the function's call.

namespace weir {

/// State expires this long, in processing time, after it was last written. Zero is never.
struct TimeToLive {
  Duration duration{0};
  /// Whether reading counts as writing.
  bool refresh_on_read = false;
};

namespace detail {

struct KeyHash {
  std::size_t operator()(const auto& key) const { return hash_key(key); }
};

struct KeyEqual {
  bool operator()(const auto& a, const auto& b) const { return keys_equal(a, b); }
};

[[noreturn]] void refuse_undeclared_state();
[[noreturn]] void refuse_broadcast_write();

/// The current key's entry in one table.
template <class V>
class StateCell {
 public:
  using Table = KeyedTable<std::string, V, ErasedKeyCodec<V>>;

  StateCell() = default;
  StateCell(const KeyScope& scope, Table& table, TimeToLive ttl) : scope_(&scope), table_(&table), ttl_(ttl) {}

  [[nodiscard]] const V* read() const {
    if (ttl_.refresh_on_read) return modify();
    const EntryId id = find();
    return id == no_entry ? nullptr : &table_->value(id);
  }
  [[nodiscard]] V* modify() const {
    const EntryId id = find();
    return id == no_entry ? nullptr : &table_->mutate(id);
  }
  template <class... Arguments>
  V& insert(Arguments&&... arguments) const {
    return table_->mutate(table_->insert(key().bytes, key().hash, std::forward<Arguments>(arguments)...));
  }
  [[nodiscard]] V& write() const {
    V* value = modify();
    return value != nullptr ? *value : insert();
  }
  /// For tidying, which must not restart the entry's time to live. A checkpoint may hold it tidied or not.
  [[nodiscard]] V* tidy() const { return const_cast<V*>(read()); }
  void clear() const {
    if (const EntryId id = find(); id != no_entry) table_->erase(id);
  }

  [[nodiscard]] bool expires() const { return ttl_.duration.count() > 0; }
  [[nodiscard]] bool refreshes() const { return expires() && ttl_.refresh_on_read; }
  [[nodiscard]] Timestamp now() const { return scope_->now(); }
  [[nodiscard]] bool has_expired(Timestamp written) const {
    return expires() && saturating_add(written, ttl_.duration.count()) <= now();
  }

 private:
  [[nodiscard]] const ErasedKey& key() const {
    if (scope_ == nullptr) [[unlikely]]
      refuse_undeclared_state();
    return scope_->current();
  }
  [[nodiscard]] EntryId find() const {
    const ErasedKey& current = key();
    return table_->find(current.bytes, current.hash);
  }

  const KeyScope* scope_ = nullptr;
  Table* table_ = nullptr;
  TimeToLive ttl_;
};

template <class T>
struct StoredList {
  VectorQueue<T> items;
  /// When each item was added, if they expire.
  VectorQueue<Timestamp> written;
};

template <class K, class V>
struct StoredMap {
  std::unordered_map<K, V, KeyHash, KeyEqual> entries;
  /// When each entry was put, if they expire.
  std::unordered_map<K, Timestamp, KeyHash, KeyEqual> written;
  /// No entry was put before this.
  Timestamp oldest = 0;
  std::size_t puts_since_sweep = 0;
};

}  // namespace detail

/// A hash map whose keys may be plain structs.
template <class K, class V>
using KeyMap = std::unordered_map<K, V, detail::KeyHash, detail::KeyEqual>;

template <class T>
class ValueState {
 public:
  ValueState() = default;
  explicit ValueState(detail::StateCell<T> cell) : cell_(cell) {}

  [[nodiscard]] std::optional<T> value() const {
    const T* stored = cell_.read();
    return stored != nullptr ? std::optional<T>(*stored) : std::nullopt;
  }
  void update(T value) const {
    if (T* stored = cell_.modify()) {
      *stored = std::move(value);
    } else {
      cell_.insert(std::move(value));
    }
  }
  /// The value, to change in place. A key that has none gets T().
  [[nodiscard]] T& edit() const { return cell_.write(); }
  void clear() const { cell_.clear(); }

 private:
  detail::StateCell<T> cell_;
};

/// With a time to live, each item expires by itself.
template <class T>
class ListState {
 public:
  ListState() = default;
  explicit ListState(detail::StateCell<detail::StoredList<T>> cell) : cell_(cell) {}

  /// Oldest first.
  [[nodiscard]] std::span<const T> get() const {
    detail::StoredList<T>* list = cell_.tidy();
    if (list == nullptr) return {};
    drop_expired(*list);
    if (cell_.refreshes()) std::fill(list->written.begin(), list->written.end(), cell_.now());
    return {list->items.begin(), list->items.end()};
  }
  void add(T item) const {
    detail::StoredList<T>& list = cell_.write();
    drop_expired(list);
    list.items.push_back(std::move(item));
    if (cell_.expires()) list.written.push_back(cell_.now());
  }
  void update(std::vector<T> items) const {
    clear();
    for (T& item : items) add(std::move(item));
  }
  void clear() const { cell_.clear(); }

 private:
  void drop_expired(detail::StoredList<T>& list) const {
    if (!cell_.expires()) {
      if (!list.written.empty()) list.written = {};
      return;
    }
    // Items restored from a job without a time to live start theirs here.
    while (list.written.size() < list.items.size()) list.written.push_back(cell_.now());
    Timestamp* kept = std::find_if_not(list.written.begin(), list.written.end(),
                                       [this](Timestamp written) { return cell_.has_expired(written); });
    const auto expired = static_cast<std::size_t>(kept - list.written.begin());
    list.items.pop_front(expired);
    list.written.pop_front(expired);
  }

  detail::StateCell<detail::StoredList<T>> cell_;
};

/// With a time to live, each entry expires by itself.
template <class K, class V>
class MapState {
 public:
  MapState() = default;
  explicit MapState(detail::StateCell<detail::StoredMap<K, V>> cell) : cell_(cell) {}

  [[nodiscard]] std::optional<V> get(const K& key) const {
    const V* value = find(key);
    return value != nullptr ? std::optional<V>(*value) : std::nullopt;
  }
  [[nodiscard]] bool contains(const K& key) const { return find(key) != nullptr; }
  void put(const K& key, V value) const {
    Stored& map = cell_.write();
    if (cell_.expires()) {
      if (++map.puts_since_sweep > map.entries.size() / 2) sweep(map);
      map.written[key] = cell_.now();
    }
    map.entries.insert_or_assign(key, std::move(value));
  }
  void remove(const K& key) const {
    Stored* map = cell_.modify();
    if (map == nullptr) return;
    map->written.erase(key);
    map->entries.erase(key);
    if (map->entries.empty()) clear();
  }
  /// In no particular order.
  [[nodiscard]] const KeyMap<K, V>& entries() const {
    static const KeyMap<K, V> none;
    Stored* map = cell_.tidy();
    if (map == nullptr) return none;
    sweep(*map);
    if (cell_.refreshes()) {
      for (auto& entry : map->written) entry.second = cell_.now();
    }
    return map->entries;
  }
  [[nodiscard]] bool empty() const { return entries().empty(); }
  void clear() const { cell_.clear(); }

 private:
  using Stored = detail::StoredMap<K, V>;

  [[nodiscard]] const V* find(const K& key) const {
    Stored* map = cell_.tidy();
    if (map == nullptr) return nullptr;
    const auto entry = map->entries.find(key);
    if (entry == map->entries.end()) return nullptr;
    if (cell_.expires()) {
      Timestamp& written = map->written.try_emplace(key, cell_.now()).first->second;
      if (cell_.has_expired(written)) return nullptr;
      if (cell_.refreshes()) written = cell_.now();
    }
    return &entry->second;
  }

  void sweep(Stored& map) const {
    map.puts_since_sweep = 0;
    if (!cell_.has_expired(map.oldest)) return;
    map.oldest = cell_.now();
    std::erase_if(map.entries, [&](const auto& entry) {
      const auto written = map.written.try_emplace(entry.first, cell_.now()).first;
      const bool expired = cell_.has_expired(written->second);
      if (expired) {
        map.written.erase(written);
      } else {
        map.oldest = std::min(map.oldest, written->second);
      }
      return expired;
    });
  }

  detail::StateCell<Stored> cell_;
};

/// Folds what is added to it into one result. The function's type is hidden, so that a handle can be a member.
template <class In, class Accumulator, class Out = Accumulator>
class AggregatingState {
 public:
  AggregatingState() = default;
  template <class Fold>
  AggregatingState(detail::StateCell<Accumulator> cell, Fold fold)
      : cell_(cell),
        add_([cell, fold](const In& value) mutable {
          if (Accumulator* total = cell.modify()) {
            fold.add(*total, value);
          } else {
            cell.insert(fold.start(value));
          }
        }),
        result_([fold](const Accumulator& total) mutable -> Out { return fold.result(total); }) {}

  void add(const In& value) const {
    if (!add_) detail::refuse_undeclared_state();
    add_(value);
  }
  /// Empty if nothing has been added.
  [[nodiscard]] std::optional<Out> get() const {
    const Accumulator* total = cell_.read();
    return total != nullptr ? std::optional<Out>(result_(*total)) : std::nullopt;
  }
  void clear() const { cell_.clear(); }

 private:
  detail::StateCell<Accumulator> cell_;
  std::function<void(const In&)> add_;
  std::function<Out(const Accumulator&)> result_;
};

template <class T>
using ReducingState = AggregatingState<T, T, T>;

/// A map that every subtask holds alike. To keep it so, it can be changed only for a record of a broadcast input.
template <class K, class V>
class BroadcastState {
 public:
  BroadcastState() = default;
  BroadcastState(KeyMap<K, V>& entries, const bool& writable) : entries_(&entries), writable_(&writable) {}

  /// Null if it is absent.
  [[nodiscard]] const V* get(const K& key) const {
    const auto entry = entries().find(key);
    return entry == entries().end() ? nullptr : &entry->second;
  }
  [[nodiscard]] bool contains(const K& key) const { return entries().contains(key); }
  [[nodiscard]] const KeyMap<K, V>& entries() const {
    if (entries_ == nullptr) detail::refuse_undeclared_state();
    return *entries_;
  }
  void put(const K& key, V value) const { for_writing().insert_or_assign(key, std::move(value)); }
  void remove(const K& key) const { for_writing().erase(key); }
  void clear() const { for_writing().clear(); }

 private:
  [[nodiscard]] KeyMap<K, V>& for_writing() const {
    if (entries_ == nullptr) detail::refuse_undeclared_state();
    if (!*writable_) detail::refuse_broadcast_write();
    return *entries_;
  }

  KeyMap<K, V>* entries_ = nullptr;
  const bool* writable_ = nullptr;
};

}  // namespace weir
