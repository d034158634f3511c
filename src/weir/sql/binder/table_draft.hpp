#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <weir/sql/binder/query_binder.hpp>
#include <weir/sql/parser/statement.hpp>

namespace weir::binding {

/// A table's definition while CREATE TABLE or ALTER TABLE changes it. Only `finish` makes sure that it holds together.
class TableDraft {
 public:
  /// `text` is the statement from which the elements and spans come.
  TableDraft(CatalogTable start, QueryBinder& binder, std::string_view text);

  /// What to do about an element that the table has already.
  enum class Existing : std::uint8_t { refuse, replace, require };

  void apply(const ast::TableElements& elements, Existing existing);
  void apply(const ast::ColumnDefinition& column, Existing existing);
  void apply_constraints(const ast::TableElements& elements, Existing existing, Existing existing_watermark);
  /// Appends a column whose name is free.
  void add_column(CatalogColumn column);
  void set_partition_keys(const ast::Names& keys);
  void rename_column(const ast::Name& from, const ast::Name& to);
  void drop_column(const ast::Name& name);

  [[nodiscard]] CatalogTable& table() { return table_; }
  [[nodiscard]] bool has_column(const std::string& name) const { return positions_.contains(name); }
  /// Reports a missing column with the nearest name.
  [[nodiscard]] std::size_t position_of(const ast::Name& name) const;

  /// Types the computed columns and checks the keys and the watermark. `span` is blamed for the inherited parts.
  [[nodiscard]] CatalogTable finish(Span span) &&;

 private:
  void index_columns();
  void move_column(std::size_t from, const ast::ColumnDefinition& column);
  [[nodiscard]] std::vector<std::string> physical_columns(const ast::Names& names, std::string_view role) const;
  /// Binds the expression as it was `written` in the statement, or if it is inherited, from its `sql`.
  [[nodiscard]] ExprPtr bind(const ast::Expr* written, const std::string& sql, const Scope& scope,
                             const std::string& role, Span span);
  void check_watermark(Span span);

  CatalogTable table_;
  QueryBinder& binder_;
  std::string_view text_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::unordered_map<std::string, const ast::Expr*> written_columns_;
  const ast::WatermarkDefinition* written_watermark_ = nullptr;
};

[[nodiscard]] bool is_processing_time(const CatalogColumn& column);

/// Later options of one key replace earlier ones.
void add_options(CatalogOptions& options, const ast::Options& more);

}  // namespace weir::binding
