#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

namespace weir {

/// An entry's number in its table. Dense; stable until the entry is erased, but not across a restore.
using EntryId = std::uint32_t;
inline constexpr EntryId no_entry = std::numeric_limits<EntryId>::max();

/// Maps 32-bit hashes to entry ids, by linear probing in shards that the hash's top bits select.
/// A full shard splits in two, so no growth moves more than one shard's slots, and no key is read to grow.
class HashIndex {
 public:
  HashIndex();

  template <class Matches>
  [[nodiscard, gnu::always_inline]] EntryId find(std::uint32_t hash, Matches&& matches) const {
    const Route& route = route_of(hash);
    for (std::uint32_t at = hash;; ++at) {
      const Slot slot = route.slots[at & route.mask];
      if (slot.id == no_entry) return no_entry;
      if (slot.hash == hash && matches(slot.id)) return slot.id;
    }
  }
  void insert(std::uint32_t hash, EntryId id);
  void erase(std::uint32_t hash, EntryId id);

  void prefetch(std::uint32_t hash) const {
    const Route& route = route_of(hash);
    __builtin_prefetch(&route.slots[hash & route.mask]);
  }
  [[nodiscard]] std::size_t bytes() const { return slot_count_ * sizeof(Slot); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    EntryId id = no_entry;
  };
  struct Shard {
    std::vector<Slot> slots;
    std::uint32_t used = 0;
    int depth = 0;  ///< The top bits that all of its hashes share.
  };
  struct Route {
    Slot* slots;
    std::uint32_t mask;
    std::uint32_t shard;
  };

  [[nodiscard]] const Route& route_of(std::uint32_t hash) const { return routes_[std::uint64_t{hash} >> shift_]; }
  void place(Slot slot);
  void grow(std::uint32_t hash);
  void route_to(std::uint32_t shard, std::uint32_t hash);

  std::vector<Route> routes_;
  int shift_ = 32;
  std::vector<Shard> shards_;
  std::size_t slot_count_ = 0;
};

}  // namespace weir
