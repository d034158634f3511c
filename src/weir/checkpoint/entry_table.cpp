#include <algorithm>
#include <cstring>
#include <limits>
#include <new>

#include <weir/checkpoint/entry_table.hpp>
#include <weir/core/errors.hpp>

namespace weir {
namespace {

constexpr std::align_val_t block_alignment{64};
constexpr std::uint32_t captured_flag = 1;
/// In a stored record's first field, beside its key group.
constexpr std::uint16_t erased_flag = 0x8000;

}  // namespace

EntryTable::EntryTable(std::size_t pair_bytes, std::size_t alignment, TableOptions options)
    : stride_((alignment + pair_bytes + options.payload_bytes + alignment - 1) / alignment * alignment),
      untracked_epoch_(options.time_to_live.count() > 0 ? std::numeric_limits<Epoch>::max() : 1),
      options_(options),
      payload_offset_(alignment + pair_bytes) {
  changes_.push_back({.epoch = epoch_});
}

EntryTable::~EntryTable() {
  for (void* block : blocks_) ::operator delete(block, block_alignment);
}

void EntryTable::add_chunks() {
  if (id_limit_ >= no_entry / 2) throw PermanentError("a subtask's state cannot have more than two billion keys");
  const std::size_t chunk_bytes = stride_ << chunk_bits;
  const std::size_t count = std::clamp<std::size_t>(chunks_.size() / 4, 1, 256);
  blocks_.push_back(::operator new(count* chunk_bytes, block_alignment));
  for (std::size_t i = 0; i < count; ++i) chunks_.push_back(static_cast<std::byte*>(blocks_.back()) + i * chunk_bytes);
  chunk_epochs_.resize(chunks_.size());
  if (expires()) ages_.resize(chunks_.size() << chunk_bits);
}

void EntryTable::add(EntryId id, std::uint64_t hash) {
  if (id == id_limit_) {
    ++id_limit_;
  } else {
    free_ = header(id).hash;
  }
  ++size_;
  header(id) = {.stamp = 0, .hash = short_hash(hash)};
  if (options_.payload_bytes != 0) std::memset(address(id) + payload_offset_, 0, options_.payload_bytes);
  stamp(id);
  if (expires()) link_newest(id, now_);
  index_.insert(short_hash(hash), id);
}

void EntryTable::erase(EntryId id) {
  index_.erase(header(id).hash, id);
  discard(id);
}

void EntryTable::discard(EntryId id) {
  capture_if_due(id);
  if ((header(id).stamp & captured_flag) != 0) {
    write_record(id, true, changes_.back().erased);
    ++changes_.back().records;
  }
  if (expires()) unlink(id);
  destroy(id);
  header(id) = {.stamp = 0, .hash = free_};
  free_ = id;
  --size_;
}

void EntryTable::track_write(EntryId id) {
  if (header(id).stamp >> 1 != epoch_) {
    capture_if_due(id);
    stamp(id);
  }
  if (expires() && ages_[id].written != now_) {
    unlink(id);
    link_newest(id, now_);
  }
}

void EntryTable::stamp(EntryId id) {
  header(id).stamp = epoch_ << 1 | (header(id).stamp & captured_flag);
  chunk_epochs_[id >> chunk_bits] = epoch_;
  ++changes_.back().records;
}

void EntryTable::link_newest(EntryId id, Timestamp written) {
  ages_[id] = {.written = written, .older = newest_};
  (newest_ == no_entry ? oldest_ : ages_[newest_].newer) = id;
  newest_ = id;
}

void EntryTable::unlink(EntryId id) {
  const Age& age = ages_[id];
  (age.older == no_entry ? oldest_ : ages_[age.older].newer) = age.newer;
  (age.newer == no_entry ? newest_ : ages_[age.newer].older) = age.older;
}

std::size_t EntryTable::memory_bytes() const {
  std::size_t sampled = 0;
  std::size_t sampled_bytes = 0;
  for (EntryId id = 0; id < id_limit_; id += id_limit_ / 32 + 1) {
    if (!is_live(id)) continue;
    ++sampled;
    sampled_bytes += heap_bytes_of(id);
  }
  return id_limit_ * stride_ + index_.bytes() + ages_.size() * sizeof(Age) +
         (sampled == 0 ? 0 : sampled_bytes * size_ / sampled);
}

EntryTable::Epoch EntryTable::begin_capture(Epoch since, int key_groups) {
  captured_.clear();
  for (const Changes& changes : changes_) {
    if (since != 0 && changes.epoch > since) captured_.raw(changes.erased.view());
  }
  key_groups_ = key_groups;
  captured_since_ = since;
  next_due_ = 0;
  due_limit_ = id_limit_;
  changes_.push_back({.epoch = ++epoch_});
  if (!expires()) untracked_epoch_ = epoch_;
  return epoch_ - 1;
}

bool EntryTable::continue_capture(std::size_t bytes) {
  // The bound on entries keeps a call short when few of them have changed.
  for (int budget = 1 << 15; next_due_ < due_limit_ && captured_.size() < bytes && budget > 0; --budget) {
    if (chunk_epochs_[next_due_ >> chunk_bits] <= captured_since_) {
      next_due_ |= chunk_mask;
    } else {
      capture_if_due(next_due_);
    }
    ++next_due_;
  }
  return next_due_ >= due_limit_;
}

void EntryTable::capture_if_due(EntryId id) {
  if (id < next_due_ || id >= due_limit_) return;
  const Epoch written = header(id).stamp >> 1;
  if (written <= captured_since_ || written == epoch_) return;
  write_record(id, false, captured_);
  header(id).stamp |= captured_flag;
}

Bytes EntryTable::take_captured() {
  if (next_due_ >= due_limit_) return captured_.take();
  Bytes records(captured_.view());  // A copy, so that the next records go to memory that is in the cache.
  captured_.clear();
  return records;
}

void EntryTable::abandon_capture() {
  due_limit_ = 0;
  captured_ = {};
}

std::size_t EntryTable::changes_since(Epoch since) const {
  std::size_t records = 0;
  for (const Changes& changes : changes_) records += changes.epoch > since ? changes.records : 0;
  return records;
}

void EntryTable::forget_changes_until(Epoch epoch) {
  std::erase_if(changes_, [epoch](const Changes& changes) { return changes.epoch <= epoch; });
}

void EntryTable::write_record(EntryId id, bool erased, ByteWriter& out) const {
  out.fixed(static_cast<std::uint16_t>(key_group_of(hash_code_of(id), key_groups_) | (erased ? erased_flag : 0)));
  out.fixed(std::uint32_t{0});
  const std::size_t start = out.size();
  write_key(id, out);
  if (!erased) {
    write_value(id, out);
    out.raw({reinterpret_cast<const char*>(address(id) + payload_offset_), options_.payload_bytes});
    if (expires()) out.fixed(ages_[id].written);
  }
  const auto length = static_cast<std::uint32_t>(out.size() - start);
  if (length != out.size() - start) throw PermanentError("one key's state cannot be checkpointed: it is over 4 GB");
  std::memcpy(out.extend(0) - length - sizeof length, &length, sizeof length);
}

void EntryTable::load(std::string_view records, bool with_times, KeyGroupRange key_groups, Timestamp now) {
  now_ = now;
  for (ByteReader in(records); !in.at_end();) {
    const auto group_and_flag = in.fixed<std::uint16_t>();
    ByteReader record(in.raw(in.fixed<std::uint32_t>()));
    if (!key_groups.contains(group_and_flag & (erased_flag - 1))) continue;
    if ((group_and_flag & erased_flag) != 0) {
      if (const EntryId id = find_stored_key(record); id != no_entry) erase(id);
    } else {
      const EntryId id = read_entry(record);
      record.raw(options_.payload_bytes)
          .copy(reinterpret_cast<char*>(address(id) + payload_offset_), options_.payload_bytes);
      const Timestamp written = with_times ? record.fixed<Timestamp>() : now;
      if (expires()) ages_[id].written = written;
    }
    if (!record.at_end()) ByteReader::malformed();
  }
}

void EntryTable::finish_loading() {
  std::vector<std::pair<Timestamp, EntryId>> by_age;
  for (EntryId id = oldest_; id != no_entry; id = ages_[id].newer) by_age.emplace_back(ages_[id].written, id);
  std::ranges::sort(by_age);
  oldest_ = newest_ = no_entry;
  for (const auto& [written, id] : by_age) link_newest(id, written);
}

}  // namespace weir
