// A field of a sort key is a byte that places NULLs, then bytes in the order of the values, inverted if descending.

#include <algorithm>
#include <bit>

#include <weir/table/nested.hpp>
#include <weir/table/order.hpp>
#include <weir/table/row_codec.hpp>
#include <weir/table/short_copy.hpp>

namespace weir {
namespace {

char* write_big_endian(char* out, std::uint64_t word) {
  word = __builtin_bswap64(word);
  std::memcpy(out, &word, sizeof word);
  return out + sizeof word;
}

template <class T>
std::size_t ordered_size(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value.size() + 2 + std::count(value.begin(), value.end(), '\0');
  } else {
    return sizeof value;
  }
}

template <class T>
char* write_ordered(char* out, T value) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if constexpr (std::is_same_v<T, std::string_view>) {
    // Two zeros end a string, and sort before the 0 1 that stands for a zero inside it.
    for (std::size_t zero = 0; (zero = value.find('\0')) != std::string_view::npos; value.remove_prefix(zero + 1)) {
      out = copy_text(out, value.substr(0, zero + 1));
      *out++ = 1;
    }
    return std::fill_n(copy_text(out, value), 2, '\0');
  } else if constexpr (std::is_same_v<T, double>) {
    const auto bits = std::bit_cast<std::uint64_t>(canonical(value));
    return write_big_endian(out, (bits & sign) != 0 ? ~bits : bits | sign);
  } else if constexpr (std::is_same_v<T, Int128>) {
    return write_big_endian(write_big_endian(out, static_cast<std::uint64_t>(value >> 64) ^ sign), value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return std::fill_n(out, 1, static_cast<char>(value));
  } else {
    return write_big_endian(out, value ^ sign);
  }
}

/// Appends bytes that order as the nested value does: each element behind 1 if NULL or else 2, then a 0.
void append_ordered_elements(std::string& out, std::string_view packed, const DataType& type) {
  const bool unordered = type.is(TypeKind::map) || type.is(TypeKind::multiset);
  const std::string sorted = unordered ? canonical_form(packed, type) : "";
  ElementReader reader(unordered ? sorted : packed);
  for (std::size_t i = 0; !reader.done(); ++i) {
    const DataType& inner = type.fields()[i % type.fields().size()].type;
    const ValueView element = reader.next();
    out += element.is_null() ? '\1' : '\2';
    if (element.is_null()) continue;
    if (inner.is_nested()) {
      append_ordered_elements(out, element.as<std::string_view>(), inner);
      continue;
    }
    visit_storage(inner.storage(), [&]<class T>(T) {
      const std::size_t start = out.size();
      out.resize(start + ordered_size(element.as<T>()));
      write_ordered(out.data() + start, element.as<T>());
    });
  }
  out += '\0';
}

ColumnPtr orderable(const ColumnPtr& column) {
  if (!column->type().is_nested()) return column;
  Column flat(DataType::bytes());
  std::string bytes;
  for (const std::string_view packed : column->values<std::string_view>()) {
    bytes.clear();
    append_ordered_elements(bytes, packed, column->type());
    flat.push_string(bytes);
  }
  flat.add_nulls(*column);
  return share(std::move(flat));
}

}  // namespace

void SortKeyEncoder::encode(const ColumnBatch& batch, PackedRows& out) const {
  const std::size_t rows = batch.size();
  std::vector<ColumnPtr> columns;
  columns.reserve(fields_.size());
  out.offsets_.assign(rows + 1, fields_.size());
  std::size_t* const offsets = out.offsets_.data();
  for (const SortField& field : fields_) {
    const Column& column = *columns.emplace_back(orderable(batch.columns()[field.column]));
    visit_storage(column.storage(), [&]<class T>(T) {
      const T* values = column.values<T>().data();
      for (std::size_t row = 0; row < rows; ++row) offsets[row + 1] += ordered_size(values[row]);
    });
  }
  out.add_up_sizes();

  // Each row's offset serves as its cursor, and ends up as the next row's offset.
  char* const bytes = out.bytes_.data();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Column& column = *columns[i];
    visit_storage(column.storage(), [&, field = fields_[i]]<class T>(T) {
      const T* values = column.values<T>().data();
      for (std::size_t row = 0; row < rows; ++row) {
        char* start = bytes + offsets[row];
        *start++ = static_cast<char>(!column.is_null(row) ? 1 : field.nulls_first ? 0 : 2);
        if constexpr (std::is_same_v<T, std::int64_t>) {
          offsets[row] = write_ordered(start, field.descending ? ~values[row] : values[row]) - bytes;
        } else {
          char* end = write_ordered(start, values[row]);
          if (field.descending) std::transform(start, end, start, [](char c) { return static_cast<char>(~c); });
          offsets[row] = end - bytes;
        }
      }
    });
  }
  std::copy_backward(offsets, offsets + rows, offsets + rows + 1);
  offsets[0] = 0;
}

}  // namespace weir
