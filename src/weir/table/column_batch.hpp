#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <weir/core/batch.hpp>
#include <weir/table/column.hpp>

namespace weir {

/// What a row of a changelog does: +I, -U, +U or -D.
enum class RowKind : std::uint8_t { insert, update_before, update_after, remove };

[[nodiscard]] constexpr bool is_retraction(RowKind kind) {
  return kind == RowKind::update_before || kind == RowKind::remove;
}
[[nodiscard]] std::string_view to_string(RowKind kind);

/// SQL's rows. Copies share their columns, so choosing or reordering columns copies no values.
/// Invariant: every column has `size()` rows. There may be rows but no columns.
class ColumnBatch final : public Batch {
 public:
  ColumnBatch() = default;
  /// `kinds` is empty if every row is an insert.
  ColumnBatch(std::vector<ColumnPtr> columns, std::size_t size, std::vector<RowKind> kinds = {});
  ColumnBatch(std::vector<Column> columns, std::size_t size, std::vector<RowKind> kinds = {});

  [[nodiscard]] static ColumnBatch from_rows(std::span<const DataType> types, std::span<const std::vector<Value>> rows,
                                             std::vector<RowKind> kinds = {});

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] const std::vector<ColumnPtr>& columns() const { return columns_; }
  [[nodiscard]] const Column& column(std::size_t index) const { return *columns_[index]; }
  [[nodiscard]] std::vector<DataType> types() const;
  [[nodiscard]] std::vector<Value> row(std::size_t row) const;

  [[nodiscard]] RowKind kind(std::size_t row) const { return kinds_.empty() ? RowKind::insert : kinds_[row]; }
  /// Empty promises that every row is an insert.
  [[nodiscard]] const std::vector<RowKind>& kinds() const { return kinds_; }
  void set_kinds(std::vector<RowKind> kinds);

  /// The given rows, in the given order.
  [[nodiscard]] ColumnBatch take(RowIndices rows) const;
  /// The given columns, in the given order.
  [[nodiscard]] ColumnBatch select(std::span<const std::size_t> columns) const;
  /// Adds rows of another batch, in any order. A column that something else shares is copied first.
  void append_rows(const ColumnBatch& from, RowIndices rows);

  [[nodiscard]] std::size_t bytes() const override;
  [[nodiscard]] BatchPtr copy() const override;
  [[nodiscard]] BatchPtr empty_like(std::size_t capacity) const override;
  void append(Batch& from, std::span<const std::uint32_t> rows) override;
  void write(ByteWriter& out) const override;
  [[nodiscard]] BatchPtr read(ByteReader& in) const override;

 private:
  std::vector<ColumnPtr> columns_;
  std::vector<RowKind> kinds_;
  std::size_t size_ = 0;
};

/// An empty column for each type, with room for `capacity` rows.
[[nodiscard]] std::vector<Column> make_columns(std::span<const DataType> types, std::size_t capacity = 0);

}  // namespace weir
