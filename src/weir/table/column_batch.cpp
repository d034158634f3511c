#include <array>
#include <utility>

#include <weir/core/errors.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {
namespace {

void spill_column(const Column& column, ByteWriter& out) {
  out.varint(column.validity().size());
  for (const std::uint64_t word : column.validity()) out.fixed(word);
  visit_storage(column.storage(), [&]<class T>(T) {
    const auto values = column.values<T>();
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (const std::string_view text : values) out.string(text);
    } else {
      out.raw({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    }
  });
}

Column unspill_column(const DataType& type, std::size_t rows, ByteReader& in) {
  Column column(type, rows);
  for (std::size_t word = 0, words = in.count(); word < words; ++word) {
    for (std::uint64_t nulls = ~in.fixed<std::uint64_t>(); nulls != 0; nulls &= nulls - 1) {
      const std::size_t row = word * 64 + std::countr_zero(nulls);
      if (row >= rows) ByteReader::malformed();
      column.set_null(row);
    }
  }
  visit_storage(column.storage(), [&]<class T>(T) {
    const auto values = column.mutable_values<T>();
    if constexpr (std::is_same_v<T, std::string_view>) {
      for (std::string_view& text : values) text = column.keep(in.string());
    } else if (rows > 0) {
      std::memcpy(values.data(), in.raw(values.size_bytes()).data(), values.size_bytes());
    }
  });
  return column;
}

}  // namespace

std::string_view to_string(RowKind kind) {
  constexpr std::array<std::string_view, 4> names{"+I", "-U", "+U", "-D"};
  return names[static_cast<std::size_t>(kind)];
}

ColumnBatch::ColumnBatch(std::vector<ColumnPtr> columns, std::size_t size, std::vector<RowKind> kinds)
    : columns_(std::move(columns)), size_(size) {
  for (const ColumnPtr& column : columns_) WEIR_ASSERT(!column || column->size() == size);
  set_kinds(std::move(kinds));
}

ColumnBatch::ColumnBatch(std::vector<Column> columns, std::size_t size, std::vector<RowKind> kinds) : size_(size) {
  columns_.reserve(columns.size());
  for (Column& column : columns) {
    WEIR_ASSERT(column.size() == size);
    columns_.push_back(share(std::move(column)));
  }
  set_kinds(std::move(kinds));
}

ColumnBatch ColumnBatch::from_rows(std::span<const DataType> types, std::span<const std::vector<Value>> rows,
                                   std::vector<RowKind> kinds) {
  std::vector<Column> columns = make_columns(types, rows.size());
  for (const std::vector<Value>& row : rows) {
    WEIR_ASSERT(row.size() == columns.size());
    for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_value(row[i]);
  }
  return {std::move(columns), rows.size(), std::move(kinds)};
}

std::vector<DataType> ColumnBatch::types() const {
  std::vector<DataType> types;
  types.reserve(columns_.size());
  for (const ColumnPtr& column : columns_) types.push_back(column->type());
  return types;
}

std::vector<Value> ColumnBatch::row(std::size_t row) const {
  std::vector<Value> values;
  values.reserve(columns_.size());
  for (const ColumnPtr& column : columns_) values.push_back(column->value(row));
  return values;
}

void ColumnBatch::set_kinds(std::vector<RowKind> kinds) {
  WEIR_ASSERT(kinds.empty() || kinds.size() == size_);
  kinds_ = std::move(kinds);
}

ColumnBatch ColumnBatch::take(RowIndices rows) const {
  ColumnBatch taken(make_columns(types()), 0);
  taken.append_rows(*this, rows);
  return taken;
}

ColumnBatch ColumnBatch::select(std::span<const std::size_t> columns) const {
  std::vector<ColumnPtr> chosen;
  chosen.reserve(columns.size());
  for (const std::size_t index : columns) chosen.push_back(columns_[index]);
  return {std::move(chosen), size_, kinds_};
}

void ColumnBatch::append_rows(const ColumnBatch& from, RowIndices rows) {
  WEIR_ASSERT(from.columns_.size() == columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].use_count() > 1) columns_[i] = share(*columns_[i]);
    // `share` makes a Column that is not const, and nothing else can see this one.
    const_cast<Column&>(*columns_[i]).append(from.column(i), rows);
  }
  if (!kinds_.empty() || !from.kinds_.empty()) kinds_.resize(size_ + rows.size(), RowKind::insert);
  if (!from.kinds_.empty()) {
    for (std::size_t i = 0; i < rows.size(); ++i) kinds_[size_ + i] = from.kinds_[rows[i]];
  }
  size_ += rows.size();
}

std::size_t ColumnBatch::bytes() const {
  std::size_t total = kinds_.size();
  for (const ColumnPtr& column : columns_) total += column->bytes();
  return total;
}

BatchPtr ColumnBatch::copy() const { return std::make_unique<ColumnBatch>(*this); }

BatchPtr ColumnBatch::empty_like(std::size_t capacity) const {
  return std::make_unique<ColumnBatch>(make_columns(types(), capacity), 0);
}

void ColumnBatch::append(Batch& from, std::span<const std::uint32_t> rows) {
  append_rows(static_cast<const ColumnBatch&>(from), rows);
}

void ColumnBatch::write(ByteWriter& out) const {
  out.varint(size_);
  out.string({reinterpret_cast<const char*>(kinds_.data()), kinds_.size()});
  for (const ColumnPtr& column : columns_) spill_column(*column, out);
}

BatchPtr ColumnBatch::read(ByteReader& in) const {
  const std::size_t rows = in.varint();
  std::vector<RowKind> kinds;
  for (const char kind : in.string()) kinds.push_back(static_cast<RowKind>(kind));
  std::vector<Column> columns;
  columns.reserve(columns_.size());
  for (const ColumnPtr& column : columns_) columns.push_back(unspill_column(column->type(), rows, in));
  return std::make_unique<ColumnBatch>(std::move(columns), rows, std::move(kinds));
}

std::vector<Column> make_columns(std::span<const DataType> types, std::size_t capacity) {
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const DataType& type : types) columns.emplace_back(type).reserve(capacity);
  return columns;
}

}  // namespace weir
