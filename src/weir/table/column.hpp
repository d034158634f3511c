#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <weir/table/data_type.hpp>
#include <weir/table/value.hpp>

namespace weir {

/// Positions of rows in a column or a batch.
using RowIndices = std::span<const std::uint32_t>;
/// Keeps alive the memory that a column's string views point into.
using BufferPtr = std::shared_ptr<const void>;

/// A flat array of one `Storage` type, with validity bits. Build it, then `share` it: a shared column never changes.
/// Invariants: a NULL's slot holds zero or the empty view, so loops may read it; every view points into a buffer that
/// the column retains, or into static memory.
class Column {
 public:
  Column() = default;
  explicit Column(DataType type);
  /// `size` rows, all valid and zero, to be filled through `mutable_values`.
  Column(DataType type, std::size_t size);
  Column(const Column& other);  ///< Copies the slots and shares the buffers.
  Column(Column&& other) noexcept { swap(other); }
  Column& operator=(Column other) noexcept {
    swap(other);
    return *this;
  }
  ~Column() = default;

  /// `value`, `size` times.
  static Column constant(DataType type, ValueView value, std::size_t size);

  [[nodiscard]] const DataType& type() const { return type_; }
  [[nodiscard]] Storage storage() const { return type_.storage(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The slots and the strings that they view, but not the rest of shared buffers.
  [[nodiscard]] std::size_t bytes() const;

  // Reading. `T` must be the type of `storage()`.

  template <Stored T>
  [[nodiscard]] std::span<const T> values() const {
    return {reinterpret_cast<const T*>(slots_.get()), size_};
  }
  /// False promises that there are none.
  [[nodiscard]] bool has_nulls() const { return !validity_.empty(); }
  [[nodiscard]] bool is_null(std::size_t row) const {
    return row / 64 < validity_.size() && (validity_[row / 64] >> (row % 64) & 1) == 0;
  }
  /// A set bit for each valid row. Rows past the last word are valid, and bits past the last row are set.
  [[nodiscard]] std::span<const std::uint64_t> validity() const { return validity_; }
  /// Calls `visit(row)` for each NULL among the first `rows` rows, at a cost of little more than their number.
  template <class Visit>
  void for_each_null(std::size_t rows, Visit visit) const {
    for (std::size_t word = 0; word < validity_.size(); ++word) {
      for (std::uint64_t nulls = ~validity_[word]; nulls != 0; nulls &= nulls - 1) {
        const std::size_t row = word * 64 + std::countr_zero(nulls);
        if (row >= rows) return;
        visit(row);
      }
    }
  }
  [[nodiscard]] ValueView at(std::size_t row) const;
  [[nodiscard]] Value value(std::size_t row) const { return Value(at(row)); }
  /// The given rows, in the given order. Strings are shared.
  [[nodiscard]] Column take(RowIndices rows) const;

  // Adding rows.

  /// A `std::string_view` is NOT copied: `retain` its buffer, or use `push_string`.
  template <Stored T>
  void push(T value) {
    if (size_ == capacity_) [[unlikely]] {
      grow(size_ + 1);
    }
    reinterpret_cast<T*>(slots_.get())[size_++] = value;
  }
  void push_string(std::string_view bytes) { push(keep(bytes)); }  ///< Copies the bytes.
  void push_null();
  void push_value(ValueView value);  ///< Copies any bytes. Integers of either width are accepted.
  /// These share the strings of `from`, which has the same storage and is another column.
  void append(const Column& from, RowIndices rows);
  void append(const Column& from);
  void reserve(std::size_t rows);
  /// New rows are valid and zero.
  void resize(std::size_t rows);
  /// Drops the rows and buffers, and keeps the capacity.
  void clear();

  // Changing rows in place.

  template <Stored T>
  [[nodiscard]] std::span<T> mutable_values() {
    return {reinterpret_cast<T*>(slots_.get()), size_};
  }
  void set_null(std::size_t row);
  /// Makes NULL each row that is NULL in `other`.
  void add_nulls(const Column& other);
  /// Row `rows[i]`, which is valid, becomes row `i` of `from`. Strings are shared.
  void scatter(const Column& from, RowIndices rows);
  /// Relabels the values as another type of the same storage.
  void set_type(DataType type) { type_ = std::move(type); }

  // The memory behind strings.

  /// Space that lives as long as the column, and as any column that shares its strings.
  [[nodiscard]] char* allocate(std::size_t size) {
    if (size > free_size_) [[unlikely]] {
      add_chunk(size);
    }
    free_size_ -= size;
    return std::exchange(free_, free_ + size);
  }
  /// A copy of `bytes` in such space.
  [[nodiscard]] std::string_view keep(std::string_view bytes) {
    if (bytes.empty()) return {};
    return {static_cast<const char*>(std::memcpy(allocate(bytes.size()), bytes.data(), bytes.size())), bytes.size()};
  }
  void retain(const BufferPtr& buffer);
  void retain_buffers_of(const Column& other);
  /// Copies the strings and lets go of shared buffers, so that a few rows kept for long do not pin large ones.
  void compact();

 private:
  void swap(Column& other) noexcept;
  void grow(std::size_t rows);
  void add_chunk(std::size_t size);
  void mark_null(std::size_t row);

  DataType type_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::unique_ptr<std::byte[]> slots_;
  std::vector<std::uint64_t> validity_;
  std::vector<BufferPtr> buffers_;
  char* free_ = nullptr;
  std::size_t free_size_ = 0;
  std::size_t chunk_size_ = 0;
};

using ColumnPtr = std::shared_ptr<const Column>;

[[nodiscard]] inline ColumnPtr share(Column column) { return std::make_shared<Column>(std::move(column)); }

}  // namespace weir
