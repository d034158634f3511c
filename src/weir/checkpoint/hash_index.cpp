#include <algorithm>
#include <utility>

#include <weir/checkpoint/hash_index.hpp>

namespace weir {
namespace {

constexpr std::size_t first_shard_slots = 16;
/// A megabyte, which is moved in well under a millisecond. A hash's other 15 bits are left to choose the shard.
constexpr std::size_t largest_shard_slots = 1 << 17;
constexpr int deepest_shard = 15;

/// A second probe is a mispredicted branch, so a shard that fits the cache either way is kept emptier.
std::size_t most_used(std::size_t slots) { return slots <= (1 << 15) ? slots / 4 : slots / 2; }

}  // namespace

HashIndex::HashIndex() : routes_(1), slot_count_(first_shard_slots) {
  shards_.push_back({.slots = std::vector<Slot>(first_shard_slots)});
  route_to(0, 0);
}

void HashIndex::insert(std::uint32_t hash, EntryId id) {
  const Shard& shard = shards_[route_of(hash).shard];
  if (shard.used >= most_used(shard.slots.size())) grow(hash);
  place({hash, id});
}

void HashIndex::erase(std::uint32_t hash, EntryId id) {
  const auto [slots, mask, shard] = route_of(hash);
  std::uint32_t hole = hash & mask;
  while (slots[hole].id != id) hole = (hole + 1) & mask;
  // Later slots of the run move up, unless that would put them before their home.
  for (std::uint32_t next = (hole + 1) & mask; slots[next].id != no_entry; next = (next + 1) & mask) {
    if (((next - slots[next].hash) & mask) >= ((next - hole) & mask)) slots[std::exchange(hole, next)] = slots[next];
  }
  slots[hole] = {};
  --shards_[shard].used;
}

void HashIndex::place(Slot slot) {
  const Route& route = route_of(slot.hash);
  std::uint32_t at = slot.hash;
  while (route.slots[at & route.mask].id != no_entry) ++at;
  route.slots[at & route.mask] = slot;
  ++shards_[route.shard].used;
}

void HashIndex::grow(std::uint32_t hash) {
  const std::uint32_t full = route_of(hash).shard;
  std::vector<Slot> old = std::move(shards_[full].slots);
  const int depth = shards_[full].depth;
  slot_count_ += old.size();
  if (old.size() < largest_shard_slots || depth == deepest_shard) {
    shards_[full] = {.slots = std::vector<Slot>(2 * old.size()), .depth = depth};
    route_to(full, hash);
  } else {
    if (depth == 32 - shift_) {
      std::vector<Route> finer(2 * routes_.size());
      for (std::size_t i = 0; i < finer.size(); ++i) finer[i] = routes_[i / 2];
      routes_ = std::move(finer);
      --shift_;
    }
    const std::uint32_t deciding_bit = 1U << (31 - depth);
    shards_[full] = {.slots = std::vector<Slot>(old.size()), .depth = depth + 1};
    shards_.push_back(shards_[full]);
    route_to(full, hash & ~deciding_bit);
    route_to(static_cast<std::uint32_t>(shards_.size() - 1), hash | deciding_bit);
  }
  // Whether a slot is used is a coin toss, so they are gathered without a branch.
  std::size_t used = 0;
  for (const Slot slot : old) {
    old[used] = slot;
    used += slot.id != no_entry ? 1 : 0;
  }
  for (std::size_t i = 0; i < used; ++i) place(old[i]);
}

/// Points every route that shares the shard's top bits with `hash` at the shard.
void HashIndex::route_to(std::uint32_t shard, std::uint32_t hash) {
  std::vector<Slot>& slots = shards_[shard].slots;
  const std::size_t count = routes_.size() >> shards_[shard].depth;
  const std::size_t first = (std::uint64_t{hash} >> shift_) & ~(count - 1);
  std::fill_n(&routes_[first], count, Route{slots.data(), static_cast<std::uint32_t>(slots.size() - 1), shard});
}

}  // namespace weir
