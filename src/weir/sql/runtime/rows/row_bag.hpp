#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <weir/core/serde.hpp>
#include <weir/core/time.hpp>

namespace weir {

/// A row in a RowBag. Its time, if it has one, and its bytes follow it in memory.
struct BagRecord {
  [[nodiscard]] const char* body() const { return reinterpret_cast<const char*>(this + 1); }
  [[nodiscard]] std::size_t time_bytes() const { return timed ? sizeof(Timestamp) : 0; }
  [[nodiscard]] std::string_view row() const { return {body() + time_bytes(), size}; }
  /// Zero if it has none.
  [[nodiscard]] Timestamp time() const {
    Timestamp time = 0;
    if (timed) std::memcpy(&time, body(), sizeof time);
    return time;
  }
  /// How far it is to the next record.
  [[nodiscard]] std::uint32_t stride() const { return (sizeof(BagRecord) + time_bytes() + size + 3) & ~3U; }

  std::uint32_t size : 30;
  bool timed : 1;
  bool removed : 1;
  std::uint32_t count;  ///< For the bag's owner. A join counts the row's partners here.
};

/// The packed rows of one key, in order of arrival and side by side in one allocation.
/// Adding a row and removing one both take constant time on average, however many there are.
/// Offsets last until a row is removed, and references until the bag changes.
class RowBag {
 public:
  RowBag() = default;
  RowBag(RowBag&& other) noexcept { swap(other); }
  RowBag& operator=(RowBag other) noexcept {
    swap(other);
    return *this;
  }
  ~RowBag() {
    if (capacity_ > 0) delete[] data_;
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t heap_bytes() const { return std::max(size_, capacity_); }

  /// Records lie from offset 0 up to here, removed ones among them.
  [[nodiscard]] std::uint32_t end() const { return size_; }
  /// Like a span's, the records can be changed through a const bag.
  [[nodiscard]] BagRecord& at(std::uint32_t offset) const { return *reinterpret_cast<BagRecord*>(&data_[offset]); }
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (std::uint32_t offset = 0; offset < size_; offset += at(offset).stride()) {
      if (!at(offset).removed) visit(at(offset), offset);
    }
  }

  /// Gives the new record's offset. Throws DataError beyond 4 GiB.
  /// A first row goes into `arena` if there is one, which must outlast the bag's use.
  std::uint32_t add(std::string_view row, std::uint32_t count = 0, std::optional<Timestamp> time = {},
                    std::pmr::monotonic_buffer_resource* arena = nullptr);
  /// Removes one row with these bytes, and says whether there was one.
  bool remove(std::string_view row);
  /// Removes the oldest rows, as long as their time is before `time`.
  void remove_before(Timestamp time);

 private:
  /// What a large bag keeps once rows are removed from it. A small one closes each gap at once.
  struct Gaps;
  struct DeleteGaps {
    void operator()(Gaps* gaps) const;
  };

  void swap(RowBag& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(gaps_, other.gaps_);
  }
  [[nodiscard]] bool is_small() const;
  Gaps& gaps();
  void grow(std::uint64_t needed);
  void remove_at(std::uint32_t offset);
  void compact();

  char* data_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;  ///< Zero unless the bag owns its data.
  std::unique_ptr<Gaps, DeleteGaps> gaps_;
};

template <>
struct Serde<RowBag> {
  static void write(ByteWriter& out, const RowBag& bag);
  static RowBag read(ByteReader& in);
  static std::string layout() { return "rows"; }
};

}  // namespace weir
