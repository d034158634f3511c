#pragma once

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include <weir/checkpoint/entry_table.hpp>
#include <weir/core/keys.hpp>

namespace weir {

/// How a table hashes and stores its entries. Derive from it and hide what differs; a codec may hold data of its own.
template <class K, class V>
struct DefaultCodec {
  /// For the table in memory, which uses the top 32 bits.
  [[nodiscard]] std::uint64_t hash(const K& key) const { return hash_key(key); }
  /// Overload it to look keys up by another type, from which K can be constructed.
  [[nodiscard]] bool equal(const K& key, const K& probe) const { return keys_equal(key, probe); }
  /// Decides the key group, so it must be the code by which the key's records were partitioned.
  [[nodiscard]] std::int32_t hash_code(const K& key) const { return key_hash_code(key); }
  void write_key(ByteWriter& out, const K& key) const { serialize(out, key); }
  [[nodiscard]] K read_key(ByteReader& in) const { return deserialize<K>(in); }
  void write_value(ByteWriter& out, const V& value) const { serialize(out, value); }
  [[nodiscard]] V read_value(ByteReader& in) const { return deserialize<V>(in); }
  [[nodiscard]] std::size_t heap_bytes(const K& key, const V& value) const {
    return weir::heap_bytes(key) + weir::heap_bytes(value);
  }
  /// State is restored only into the layout that it was stored with.
  [[nodiscard]] std::string layout() const { return Serde<K>::layout() + " -> " + Serde<V>::layout(); }
};

/// The value of a table that is a set, or that keeps everything in its payload.
struct NoValue {};

/// Keyed state: a hash table that is checkpointed incrementally, rescaled and expired. Get one from OperatorState.
///
/// Entries never move, so ids and references last until the entry is erased. An entry is stored whole when it changes:
/// keep what can grow without bound under keys of its own. A reference for writing must not be used after a barrier
/// can have passed. Only its subtask may use it.
template <class K, class V, class Codec = DefaultCodec<K, V>>
class KeyedTable final : public EntryTable {
 public:
  struct Found {
    EntryId id;
    bool inserted;
    V& value;
  };

  explicit KeyedTable(TableOptions options = {}, Codec codec = {})
      : EntryTable(sizeof(Pair), alignment, options), codec_(std::move(codec)) {}
  ~KeyedTable() override {
    if constexpr (!std::is_trivially_destructible_v<Pair>) {
      for_each([this](EntryId id) { pair(id).~Pair(); });
    }
  }

  [[nodiscard]] const Codec& codec() const { return codec_; }

  /// no_entry if it is absent.
  template <class Probe>
  [[nodiscard, gnu::always_inline]] EntryId find(const Probe& probe, std::uint64_t hash) const {
    return index().find(short_hash(hash), [&](EntryId id) { return codec_.equal(pair(id).key, probe); });
  }
  [[nodiscard]] EntryId find(const K& key) const { return find(key, codec_.hash(key)); }

  /// Adds a key that is absent, with a value made from `arguments`.
  template <class Probe, class... Arguments>
  EntryId insert(Probe&& probe, std::uint64_t hash, Arguments&&... arguments) {
    const EntryId id = reserve();
    new (address(id) + alignment) Pair{K(std::forward<Probe>(probe)), V(std::forward<Arguments>(arguments)...)};
    add(id, hash);
    return id;
  }

  /// The key's entry, ready for writing; a new one holds V().
  template <class Probe>
  [[gnu::always_inline]] Found find_or_insert(Probe&& probe, std::uint64_t hash) {
    EntryId id = find(probe, hash);
    if (id != no_entry) [[likely]]
      return {id, false, mutate(id)};
    id = insert(std::forward<Probe>(probe), hash);
    return {id, true, pair(id).value};
  }
  Found find_or_insert(const K& key) { return find_or_insert(key, codec_.hash(key)); }

  [[nodiscard]] const K& key(EntryId id) const { return pair(id).key; }
  [[nodiscard]] const V& value(EntryId id) const { return pair(id).value; }
  /// The value, for writing.
  [[nodiscard]] V& mutate(EntryId id) {
    V& value = pair(id).value;
    touch(id);
    return value;
  }
  /// Write to it only after touch, mutate, insert or find_or_insert.
  [[nodiscard]] std::byte* payload(EntryId id) const { return address(id) + alignment + sizeof(Pair); }

  /// Calls `visit(id)` for each entry in order of id. It may erase any entry.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (EntryId id = 0; id < id_limit(); ++id) {
      if (is_live(id)) visit(id);
    }
  }

 private:
  struct alignas(std::max({alignof(K), alignof(V), sizeof(Header)})) Pair {
    K key;
    [[no_unique_address]] V value;
  };
  static constexpr std::size_t alignment = alignof(Pair);

  [[nodiscard]] Pair& pair(EntryId id) const { return *reinterpret_cast<Pair*>(address(id) + alignment); }

  [[nodiscard]] std::int32_t hash_code_of(EntryId id) const override { return codec_.hash_code(key(id)); }
  void write_key(EntryId id, ByteWriter& out) const override { codec_.write_key(out, key(id)); }
  void write_value(EntryId id, ByteWriter& out) const override { codec_.write_value(out, value(id)); }
  EntryId read_entry(ByteReader& in) override {
    K stored = codec_.read_key(in);
    const std::uint64_t hash = codec_.hash(stored);
    const EntryId id = find(stored, hash);
    if (id == no_entry) return insert(std::move(stored), hash, codec_.read_value(in));
    mutate(id) = codec_.read_value(in);
    return id;
  }
  [[nodiscard]] EntryId find_stored_key(ByteReader& in) override { return find(K(codec_.read_key(in))); }
  [[nodiscard]] std::size_t heap_bytes_of(EntryId id) const override { return codec_.heap_bytes(key(id), value(id)); }
  void destroy(EntryId id) override { pair(id).~Pair(); }

  [[no_unique_address]] Codec codec_;
};

}  // namespace weir
