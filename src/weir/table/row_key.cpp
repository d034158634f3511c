// A key is its fields one after another: numbers as they are stored, strings behind their size as a varint. A NULL is
// a zero or an empty string. Only a key with a NULL goes on, with a bit for each field.

#include <algorithm>

#include <weir/core/errors.hpp>
#include <weir/table/nested.hpp>
#include <weir/table/order.hpp>
#include <weir/table/row_key.hpp>
#include <weir/table/short_copy.hpp>

namespace weir {
namespace {

template <class T>
char* write_key_field(char* out, T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    std::size_t size = value.size();
    for (; size >= 0x80; size >>= 7) *out++ = static_cast<char>(size | 0x80);
    *out++ = static_cast<char>(size);
    return copy_text(out, value);
  } else {
    if constexpr (std::is_same_v<T, double>) value = canonical(value);
    std::memcpy(out, &value, sizeof value);
    return out + sizeof value;
  }
}

std::size_t null_bits_size(std::size_t fields) { return (fields + 7) / 8; }

/// Sets `sizes` to the size of each row's key.
void measure_keys(std::span<const Column* const> columns, std::span<std::uint32_t> sizes) {
  std::fill(sizes.begin(), sizes.end(), 0);
  std::uint32_t fixed = 0;
  for (const Column* column : columns) {
    column->for_each_null(sizes.size(), [&](std::size_t row) { sizes[row] = null_bits_size(columns.size()); });
    fixed +=
        visit_storage(column->storage(), []<class T>(T) { return storage_of<T> == Storage::bytes ? 0 : sizeof(T); });
  }
  for (std::uint32_t& size : sizes) size += fixed;
  for (const Column* column : columns) {
    if (column->storage() != Storage::bytes) continue;
    const auto texts = column->values<std::string_view>();
    for (std::size_t row = 0; row < sizes.size(); ++row) {
      const std::size_t size = texts[row].size();
      sizes[row] += size + (size < 0x80 ? 1 : (std::bit_width(size) + 6) / 7);
    }
  }
}

/// Writes each row's key at its cursor, over zeros.
void write_keys(std::span<const Column* const> columns, std::span<char*> cursors) {
  for (const Column* column : columns) {
    visit_storage(column->storage(), [&]<class T>(T) {
      const T* values = column->values<T>().data();
      for (std::size_t row = 0; row < cursors.size(); ++row) cursors[row] = write_key_field(cursors[row], values[row]);
    });
  }
  for (std::size_t field = 0; field < columns.size(); ++field) {
    columns[field]->for_each_null(cursors.size(),
                                  [&](std::size_t row) { cursors[row][field / 8] |= 1 << (field % 8); });
  }
}

bool has_loose_form(const Column* column) { return column->type().is_nested() && needs_canonical_form(column->type()); }

Column canonical_column(const Column& column, std::size_t rows) {
  Column result(column.type());
  for (const std::string_view packed : column.values<std::string_view>().first(rows)) {
    result.push_string(canonical_form(packed, column.type()));
  }
  result.add_nulls(column);
  return result;
}

}  // namespace

RowKey::RowKey(std::string_view bytes) {
  if (bytes.size() <= inline_size) {
    words_[2] = std::uint64_t{bytes.size()} << 56;
    copy_text(reinterpret_cast<char*>(words_.data()), bytes);
  } else {
    borrow(bytes);
    own();
  }
}

void RowKey::borrow(std::string_view bytes) {
  words_ = {std::bit_cast<std::uint64_t>(bytes.data()), bytes.size(), (checksum(bytes) & hash_mask) | borrowed << 56};
}

void RowKey::own() {
  const std::string_view source = bytes();
  words_[0] = std::bit_cast<std::uint64_t>(std::memcpy(new char[source.size()], source.data(), source.size()));
  words_[2] = (words_[2] & hash_mask) | owned << 56;
}

std::span<const RowKey> KeyEncoder::encode(const ColumnBatch& batch) {
  chosen_.clear();
  for (const std::size_t index : columns_) chosen_.push_back(&batch.column(index));
  return encode(chosen_, batch.size());
}

std::span<const RowKey> KeyEncoder::encode(std::span<const Column* const> columns, std::size_t rows) {
  if (keys_.size() < rows) keys_.resize(rows);
  const auto is_word = [](const Column* column) { return column->storage() == Storage::int64 && !column->has_nulls(); };
  if (columns.size() <= 2 && std::all_of(columns.begin(), columns.end(), is_word)) {
    encode_words(columns, rows);
  } else if (std::none_of(columns.begin(), columns.end(), has_loose_form)) {
    encode_bytes(columns, rows);
  } else {
    std::vector<Column> canonical_columns(columns.size());
    std::vector<const Column*> replaced(columns.begin(), columns.end());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (has_loose_form(columns[i])) replaced[i] = &(canonical_columns[i] = canonical_column(*columns[i], rows));
    }
    encode_bytes(replaced, rows);
  }
  return {keys_.data(), rows};
}

void KeyEncoder::encode_words(std::span<const Column* const> columns, std::size_t rows) {
  const std::uint64_t tag = std::uint64_t{8 * columns.size()} << 56;
  const std::int64_t* first = columns.empty() ? nullptr : columns[0]->values<std::int64_t>().data();
  const std::int64_t* second = columns.size() < 2 ? nullptr : columns[1]->values<std::int64_t>().data();
  RowKey* keys = keys_.data();
  for (std::size_t row = 0; row < rows; ++row) {
    keys[row].words_ = {static_cast<std::uint64_t>(first ? first[row] : 0),
                        static_cast<std::uint64_t>(second ? second[row] : 0), tag};
  }
}

void KeyEncoder::encode_bytes(std::span<const Column* const> columns, std::size_t rows) {
  sizes_.resize(rows);
  cursors_.resize(rows);
  measure_keys(columns, sizes_);
  std::size_t long_bytes = 0;
  for (const std::uint32_t size : sizes_) long_bytes += size > RowKey::inline_size ? size : 0;
  long_keys_.assign(long_bytes, '\0');
  char* next_long = long_keys_.data();
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t size = sizes_[row];
    keys_[row].words_ = {0, 0, size <= RowKey::inline_size ? size << 56 : 0};
    cursors_[row] = size <= RowKey::inline_size ? reinterpret_cast<char*>(keys_[row].words_.data())
                                                : std::exchange(next_long, next_long + size);
  }
  write_keys(columns, cursors_);
  next_long = long_keys_.data();
  for (std::size_t row = 0; long_bytes > 0 && row < rows; ++row) {
    const std::size_t size = sizes_[row];
    if (size > RowKey::inline_size) keys_[row].borrow({std::exchange(next_long, next_long + size), size});
  }
}

void decode_key(const RowKey& key, std::span<Column> columns) {
  ByteReader in(key.bytes());
  for (Column& column : columns) {
    visit_storage(column.storage(), [&]<class T>(T) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        column.push_string(in.string());
      } else {
        column.push(in.fixed<T>());
      }
    });
  }
  if (in.at_end()) return;
  const std::string_view nulls = in.raw(null_bits_size(columns.size()));
  for (std::size_t field = 0; field < columns.size(); ++field) {
    if ((nulls[field / 8] >> (field % 8) & 1) != 0) columns[field].set_null(columns[field].size() - 1);
  }
}

void decode_keys(std::span<const RowKey* const> keys, std::span<Column> columns) {
  for (const RowKey* key : keys) decode_key(*key, columns);
}

}  // namespace weir
