#include <algorithm>
#include <limits>
#include <unordered_map>

#include <weir/core/errors.hpp>
#include <weir/core/keys.hpp>
#include <weir/sql/runtime/rows/row_bag.hpp>
#include <weir/table/short_copy.hpp>

namespace weir {

struct RowBag::Gaps {
  std::uint32_t bytes = 0;
  std::uint32_t first_kept = 0;
  std::uint32_t indexed_until = 0;
  std::unordered_multimap<std::uint64_t, std::uint32_t> offsets_by_hash;  ///< May name removed records.
};

void RowBag::DeleteGaps::operator()(Gaps* gaps) const { delete gaps; }

bool RowBag::is_small() const { return size_ <= 1024 && !gaps_; }

RowBag::Gaps& RowBag::gaps() {
  if (!gaps_) gaps_.reset(new Gaps());
  return *gaps_;
}

std::uint32_t RowBag::add(std::string_view row, std::uint32_t count, std::optional<Timestamp> time,
                          std::pmr::monotonic_buffer_resource* arena) {
  const BagRecord record{static_cast<std::uint32_t>(row.size()), time.has_value(), false, count};
  if (record.size != row.size()) throw DataError("a row of over 1 GiB cannot be kept in state. Select less of it.");
  const std::uint32_t offset = size_;
  const std::uint64_t needed = std::uint64_t{size_} + record.stride();
  if (arena != nullptr && data_ == nullptr) {
    data_ = static_cast<char*>(arena->allocate(needed, alignof(BagRecord)));
  } else if (needed > capacity_) {
    grow(needed);
  }
  size_ += record.stride();
  char* body = reinterpret_cast<char*>(new (&data_[offset]) BagRecord(record) + 1);
  if (time) std::memcpy(body, &*time, sizeof(Timestamp));
  copy_text(body + record.time_bytes(), row);
  return offset;
}

void RowBag::grow(std::uint64_t needed) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint32_t>::max();
  if (needed > most) {
    throw DataError(
        "the rows kept for one key exceed 4 GiB. Join on a key with more distinct values, or set "
        "'table.exec.state.ttl'.");
  }
  // Most keys never get a second row, so the first has no room to spare.
  const std::uint32_t capacity = std::min(most, needed + (size_ < 1024 ? size_ : size_ / 2));
  char* data = new char[capacity];
  if (size_ > 0) std::memcpy(data, data_, size_);
  if (capacity_ > 0) delete[] data_;
  data_ = data;
  capacity_ = capacity;
}

bool RowBag::remove(std::string_view row) {
  if (is_small()) {
    for (std::uint32_t offset = 0; offset < size_; offset += at(offset).stride()) {
      if (at(offset).row() != row) continue;
      remove_at(offset);
      return true;
    }
    return false;
  }
  auto& offsets = gaps().offsets_by_hash;
  for (std::uint32_t& next = gaps_->indexed_until; next < size_; next += at(next).stride()) {
    offsets.emplace(hash_bytes(at(next).row()), next);
  }
  const std::uint64_t hash = hash_bytes(row);
  for (auto found = offsets.find(hash); found != offsets.end() && found->first == hash;) {
    const std::uint32_t offset = found->second;
    if (at(offset).row() != row) {
      ++found;
      continue;
    }
    found = offsets.erase(found);
    if (at(offset).removed) continue;
    remove_at(offset);
    return true;
  }
  return false;
}

void RowBag::remove_before(Timestamp time) {
  while (!empty()) {
    const std::uint32_t oldest = gaps_ ? gaps_->first_kept : 0;
    if (at(oldest).time() >= time) return;
    remove_at(oldest);
  }
}

void RowBag::remove_at(std::uint32_t offset) {
  const std::uint32_t stride = at(offset).stride();
  if (is_small()) {
    size_ -= stride;
    std::memmove(data_ + offset, data_ + offset + stride, size_ - offset);
    return;
  }
  at(offset).removed = true;
  gaps().bytes += stride;
  if (gaps_->bytes > size_ / 2) return compact();
  for (std::uint32_t& first = gaps_->first_kept; at(first).removed;) first += at(first).stride();
}

void RowBag::compact() {
  RowBag kept;
  if (size_ > gaps_->bytes) kept.grow(size_ - gaps_->bytes);
  for_each([&](const BagRecord& record, std::uint32_t /*offset*/) {
    std::memcpy(&kept.data_[kept.size_], &record, record.stride());
    kept.size_ += record.stride();
  });
  *this = std::move(kept);
}

namespace {

enum class BagItem : std::uint8_t { end, row, timed_row };

}  // namespace

void Serde<RowBag>::write(ByteWriter& out, const RowBag& bag) {
  bag.for_each([&](const BagRecord& record, std::uint32_t /*offset*/) {
    out.fixed(record.timed ? BagItem::timed_row : BagItem::row);
    if (record.timed) out.fixed(record.time());
    out.varint(record.count);
    out.string(record.row());
  });
  out.fixed(BagItem::end);
}

RowBag Serde<RowBag>::read(ByteReader& in) {
  RowBag bag;
  for (auto item = in.fixed<BagItem>(); item != BagItem::end; item = in.fixed<BagItem>()) {
    const auto time = item == BagItem::timed_row ? std::optional(in.fixed<Timestamp>()) : std::nullopt;
    const std::uint64_t count = in.varint();
    bag.add(in.string(), count, time);
  }
  return bag;
}

}  // namespace weir
