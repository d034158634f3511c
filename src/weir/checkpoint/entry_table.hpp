#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <weir/checkpoint/hash_index.hpp>
#include <weir/core/bytes.hpp>
#include <weir/core/key_groups.hpp>
#include <weir/core/time.hpp>

namespace weir {

struct TableOptions {
  /// Bytes beside each value, for state whose size is known only at run time. They start as zeros, are aligned like
  /// the key and value, and are stored as they are, so they cannot hold pointers.
  std::size_t payload_bytes = 0;
  /// An entry expires this long after its last write. Zero is never.
  Duration time_to_live{0};
};

/// The part of a KeyedTable that does not depend on its types: entries, change tracking, expiry, stored records.
///
/// Time is divided into epochs by captures, and each entry bears the epoch of its last write. A capture returns at
/// once and its entries are then written out a few at a time; a write to one that is still due writes it out first.
/// So a capture holds the table exactly as it stood, with no pause and no second thread.
class EntryTable {
 public:
  using Epoch = std::uint32_t;

  EntryTable(const EntryTable&) = delete;
  EntryTable& operator=(const EntryTable&) = delete;
  virtual ~EntryTable();

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  /// All ids are below this. Until something is erased, ids are in order of insertion.
  [[nodiscard]] EntryId id_limit() const { return id_limit_; }
  [[nodiscard]] bool is_live(EntryId id) const { return id < id_limit_ && header(id).stamp != 0; }
  void erase(EntryId id);
  /// Much faster than erase, for a table that is being emptied in order to be dropped: no lookup may follow.
  void discard(EntryId id);
  /// Call before changing an entry, or anything else that its codec stores with it. It restarts its time to live.
  void touch(EntryId id) {
    if (header(id).stamp >> 1 != untracked_epoch_) [[unlikely]]
      track_write(id);
  }

  /// Calls `visit(i)` for each hash in order, with its slot and entry fetched ahead. `visit` may change the table.
  template <class Visit>
  [[gnu::always_inline]] void for_each_prefetched(std::span<const std::uint64_t> hashes, Visit&& visit) const {
    constexpr std::size_t ahead = 12;
    const std::size_t prefetched = size_ < 16384 ? 0 : hashes.size();  // A small table is in the cache anyway.
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      if (i + 2 * ahead < prefetched) prefetch_slot(hashes[i + 2 * ahead]);
      if (i + ahead < prefetched) prefetch_entry(hashes[i + ahead]);
      visit(i);
    }
  }
  void prefetch_slot(std::uint64_t hash) const { index_.prefetch(short_hash(hash)); }
  void prefetch_entry(std::uint64_t hash) const {
    const EntryId id = index_.find(short_hash(hash), [](EntryId /*candidate*/) { return true; });
    if (id == no_entry) return;
    __builtin_prefetch(address(id));
    __builtin_prefetch(address(id) + stride_ - 1);
  }

  /// With a time to live, call this before each batch: it sets the time that writes bear, and erases all that has
  /// expired, after `on_expired(id)`. Lookups do not check.
  template <class OnExpired>
  void expire(Timestamp now, OnExpired&& on_expired) {
    now_ = now;
    while (next_expiry() <= now) {
      const EntryId id = oldest_;
      on_expired(id);
      if (oldest_ == id && next_expiry() <= now) erase(id);
    }
  }
  void expire(Timestamp now) {
    expire(now, [](EntryId /*id*/) {});
  }
  /// max_timestamp if nothing will expire.
  [[nodiscard]] Timestamp next_expiry() const {
    return oldest_ == no_entry ? max_timestamp : saturating_add(ages_[oldest_].written, options_.time_to_live.count());
  }

  /// An estimate, from a sample of the entries.
  [[nodiscard]] std::size_t memory_bytes() const;

  // For snapshots.
  /// Starts to capture what was written or erased after epoch `since`; 0 for all. Returns the epoch that it closed.
  Epoch begin_capture(Epoch since, int key_groups);
  /// Captures until about `bytes` are waiting to be taken. True when the capture is complete.
  bool continue_capture(std::size_t bytes);
  /// The records captured so far.
  [[nodiscard]] Bytes take_captured();
  void abandon_capture();
  /// How many records a capture since that epoch would have, at most.
  [[nodiscard]] std::size_t changes_since(Epoch since) const;
  /// No later capture will reach back before this epoch, unless it is of everything.
  void forget_changes_until(Epoch epoch);
  /// Applies stored records, skipping those of other key groups. Call finish_loading after the last.
  void load(std::string_view records, bool with_times, KeyGroupRange key_groups, Timestamp now);
  void finish_loading();

 protected:
  struct Header {
    /// Twice the epoch of the last write, plus one if a capture has held this key. 0 in a free entry.
    std::uint32_t stamp;
    /// In a free entry, the next free one.
    std::uint32_t hash;
  };

  /// Each entry is a Header, padded to `alignment`, then `pair_bytes` of key and value, then the payload.
  EntryTable(std::size_t pair_bytes, std::size_t alignment, TableOptions options);

  [[nodiscard]] static std::uint32_t short_hash(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32); }
  [[nodiscard]] std::byte* address(EntryId id) const { return chunks_[id >> chunk_bits] + (id & chunk_mask) * stride_; }
  [[nodiscard]] const HashIndex& index() const { return index_; }
  /// The id that the next entry will have. Construct its key and value, then call add.
  [[nodiscard]] EntryId reserve() {
    if (free_ != no_entry) return free_;
    if (id_limit_ == chunks_.size() << chunk_bits) add_chunks();
    return id_limit_;
  }
  void add(EntryId id, std::uint64_t hash);

 private:
  static constexpr int chunk_bits = 7;
  static constexpr EntryId chunk_mask = (1U << chunk_bits) - 1;
  /// A link in the list of entries by the time of their last write.
  struct Age {
    Timestamp written = 0;
    EntryId older = no_entry;
    EntryId newer = no_entry;
  };
  /// What happened in one epoch.
  struct Changes {
    Epoch epoch = 0;
    std::size_t records = 0;
    ByteWriter erased;
  };

  [[nodiscard]] virtual std::int32_t hash_code_of(EntryId id) const = 0;
  virtual void write_key(EntryId id, ByteWriter& out) const = 0;
  virtual void write_value(EntryId id, ByteWriter& out) const = 0;
  /// Inserts or overwrites.
  virtual EntryId read_entry(ByteReader& in) = 0;
  [[nodiscard]] virtual EntryId find_stored_key(ByteReader& in) = 0;
  [[nodiscard]] virtual std::size_t heap_bytes_of(EntryId id) const = 0;
  virtual void destroy(EntryId id) = 0;

  [[nodiscard]] Header& header(EntryId id) const { return *reinterpret_cast<Header*>(address(id)); }
  [[nodiscard]] bool expires() const { return options_.time_to_live.count() > 0; }
  void add_chunks();
  void track_write(EntryId id);
  void stamp(EntryId id);
  void capture_if_due(EntryId id);
  void write_record(EntryId id, bool erased, ByteWriter& out) const;
  void link_newest(EntryId id, Timestamp written);
  void unlink(EntryId id);

  HashIndex index_;
  std::vector<std::byte*> chunks_;
  std::size_t stride_;
  /// A write to an entry of this epoch needs no bookkeeping. No entry has it in a table that expires.
  Epoch untracked_epoch_;
  EntryId id_limit_ = 0;
  EntryId free_ = no_entry;
  std::size_t size_ = 0;

  TableOptions options_;
  std::size_t payload_offset_;
  std::vector<void*> blocks_;

  std::vector<Age> ages_;
  EntryId oldest_ = no_entry;
  EntryId newest_ = no_entry;
  Timestamp now_ = 0;

  Epoch epoch_ = 1;
  std::vector<Epoch> chunk_epochs_;  ///< The last write to each chunk, so that a capture can skip it.
  std::vector<Changes> changes_;     ///< Oldest first; the last is of this epoch.
  int key_groups_ = 0;
  /// Entries in [next_due_, due_limit_) written after captured_since_ and before this epoch are still to be captured.
  EntryId next_due_ = 0;
  EntryId due_limit_ = 0;
  Epoch captured_since_ = 0;
  ByteWriter captured_;
};

}  // namespace weir
