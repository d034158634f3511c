#include <algorithm>
#include <bit>

#include <weir/core/errors.hpp>
#include <weir/table/column.hpp>

namespace weir {
namespace {

constexpr std::size_t slot_width(Storage storage) {
  return storage == Storage::boolean ? 1 : storage == Storage::int64 || storage == Storage::float64 ? 8 : 16;
}

template <class T>
void gather_slots(const T* __restrict from, RowIndices rows, T* __restrict to) {
  for (std::size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
}

}  // namespace

Column::Column(DataType type) : type_(std::move(type)) {}

Column::Column(DataType type, std::size_t size) : type_(std::move(type)) { resize(size); }

Column::Column(const Column& other) : type_(other.type_) { append(other); }

void Column::swap(Column& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  std::swap(slots_, other.slots_);
  std::swap(validity_, other.validity_);
  std::swap(buffers_, other.buffers_);
  std::swap(free_, other.free_);
  std::swap(free_size_, other.free_size_);
  std::swap(chunk_size_, other.chunk_size_);
}

Column Column::constant(DataType type, ValueView value, std::size_t size) {
  Column column(std::move(type), size);
  if (value.is_null()) {
    column.validity_.assign((size + 63) / 64, 0);
    if (size % 64 != 0) column.validity_.back() = ~std::uint64_t{0} << (size % 64);
    return column;
  }
  if (column.storage() == Storage::bytes) value = column.keep(value.as<std::string_view>());
  visit_storage(column.storage(),
                [&]<class T>(T) { std::fill_n(column.mutable_values<T>().data(), size, value.as<T>()); });
  return column;
}

std::size_t Column::bytes() const {
  std::size_t total = size_ * slot_width(storage()) + validity_.size() * 8;
  if (storage() == Storage::bytes) {
    for (const std::string_view text : values<std::string_view>()) total += text.size();
  }
  return total;
}

ValueView Column::at(std::size_t row) const {
  if (is_null(row)) return {};
  return visit_storage(storage(), [&]<class T>(T) { return ValueView(values<T>()[row]); });
}

Column Column::take(RowIndices rows) const {
  Column column(type_);
  column.append(*this, rows);
  return column;
}

void Column::push_null() {
  visit_storage(storage(), [this](auto zero) { push(zero); });
  mark_null(size_ - 1);
}

void Column::push_value(ValueView value) {
  if (value.is_null()) return push_null();
  if (storage() == Storage::bytes) return push_string(value.as<std::string_view>());
  visit_storage(storage(), [&]<class T>(T) { push(value.as<T>()); });
}

void Column::append(const Column& from, RowIndices rows) {
  WEIR_ASSERT(from.storage() == storage() && &from != this);
  if (rows.empty()) return;
  if (size_ + rows.size() > capacity_) grow(size_ + rows.size());
  visit_storage(storage(),
                [&]<class T>(T) { gather_slots(from.values<T>().data(), rows, mutable_values<T>().data() + size_); });
  if (from.has_nulls()) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (from.is_null(rows[i])) mark_null(size_ + i);
    }
  }
  size_ += rows.size();
  retain_buffers_of(from);
}

void Column::append(const Column& from) {
  WEIR_ASSERT(from.storage() == storage() && &from != this);
  if (from.size_ == 0) return;
  if (size_ + from.size_ > capacity_) grow(size_ + from.size_);
  const std::size_t width = slot_width(storage());
  std::memcpy(slots_.get() + size_ * width, from.slots_.get(), from.size_ * width);
  from.for_each_null(from.size_, [this](std::size_t row) { mark_null(size_ + row); });
  size_ += from.size_;
  retain_buffers_of(from);
}

void Column::reserve(std::size_t rows) {
  if (rows <= capacity_) return;
  const std::size_t width = slot_width(storage());
  auto slots = std::make_unique_for_overwrite<std::byte[]>(rows * width);
  if (size_ > 0) std::memcpy(slots.get(), slots_.get(), size_ * width);
  slots_ = std::move(slots);
  capacity_ = rows;
}

void Column::grow(std::size_t rows) { reserve(std::max({rows, capacity_ * 2, std::size_t{8}})); }

void Column::resize(std::size_t rows) {
  if (rows > capacity_) grow(rows);
  const std::size_t width = slot_width(storage());
  if (rows > size_) std::memset(slots_.get() + size_ * width, 0, (rows - size_) * width);
  if (rows < size_ && validity_.size() > rows / 64) {
    validity_.resize(rows / 64 + 1);
    validity_.back() |= ~std::uint64_t{0} << (rows % 64);
  }
  size_ = rows;
}

void Column::clear() {
  size_ = 0;
  validity_.clear();
  buffers_.clear();
  free_ = nullptr;
  free_size_ = 0;
}

void Column::mark_null(std::size_t row) {
  if (row / 64 >= validity_.size()) {
    validity_.reserve(capacity_ / 64 + 1);
    validity_.resize(row / 64 + 1, ~std::uint64_t{0});
  }
  validity_[row / 64] &= ~(std::uint64_t{1} << (row % 64));
}

void Column::set_null(std::size_t row) {
  visit_storage(storage(), [&]<class T>(T zero) { mutable_values<T>()[row] = zero; });
  mark_null(row);
}

void Column::add_nulls(const Column& other) {
  visit_storage(storage(), [&]<class T>(T zero) {
    other.for_each_null(size_, [&, slots = mutable_values<T>()](std::size_t row) {
      slots[row] = zero;
      mark_null(row);
    });
  });
}

void Column::scatter(const Column& from, RowIndices rows) {
  WEIR_ASSERT(from.storage() == storage() && from.size_ >= rows.size());
  visit_storage(storage(), [&]<class T>(T) {
    const T* source = from.values<T>().data();
    T* target = mutable_values<T>().data();
    for (std::size_t i = 0; i < rows.size(); ++i) target[rows[i]] = source[i];
  });
  from.for_each_null(rows.size(), [&](std::size_t i) { mark_null(rows[i]); });
  retain_buffers_of(from);
}

void Column::add_chunk(std::size_t size) {
  constexpr std::size_t smallest = 256;
  constexpr std::size_t largest = 64 << 10;
  // Guessing 16 bytes a row, most columns need one or two chunks.
  chunk_size_ = std::clamp(std::max(chunk_size_ * 2, capacity_ * 16), smallest, largest);
  free_size_ = std::max(size, chunk_size_);
  const std::shared_ptr<char[]> chunk = std::make_unique_for_overwrite<char[]>(free_size_);
  free_ = chunk.get();
  buffers_.push_back(chunk);
}

void Column::retain(const BufferPtr& buffer) {
  if (buffers_.empty() || buffers_.back() != buffer) buffers_.push_back(buffer);
}

void Column::retain_buffers_of(const Column& other) {
  if (other.buffers_.empty() || &other == this) return;
  // Repeated calls mostly bring the buffers of the call before.
  const std::size_t count = other.buffers_.size();
  if (buffers_.size() >= count && std::equal(other.buffers_.begin(), other.buffers_.end(), buffers_.end() - count))
    return;
  if (buffers_.size() + count > buffers_.capacity()) {
    // Dropping repeats only when the list is full keeps their cost linear.
    std::sort(buffers_.begin(), buffers_.end());
    buffers_.erase(std::unique(buffers_.begin(), buffers_.end()), buffers_.end());
    buffers_.reserve(2 * buffers_.size() + count);
  }
  buffers_.insert(buffers_.end(), other.buffers_.begin(), other.buffers_.end());
}

void Column::compact() {
  if (storage() != Storage::bytes) return;
  const std::vector<BufferPtr> old = std::exchange(buffers_, {});
  free_size_ = 0;
  for (const std::string_view text : values<std::string_view>()) free_size_ += text.size();
  const std::shared_ptr<char[]> chunk = std::make_unique_for_overwrite<char[]>(free_size_);
  free_ = chunk.get();
  buffers_.push_back(chunk);
  for (std::string_view& text : mutable_values<std::string_view>()) text = keep(text);
}

}  // namespace weir
