#pragma once

#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include <weir/sql/functions/expression.hpp>
#include <weir/sql/parser/ast.hpp>

namespace weir::binding {

struct NamedValue {
  std::string name;
  ExprPtr value;
};

/// Values in order, found by name in constant time. Names may repeat, and are then ambiguous.
class NamedValues {
 public:
  NamedValues() = default;
  NamedValues(const std::vector<std::string>& names, const Exprs& values);

  void add(NamedValue named);
  /// Null if there is none.
  [[nodiscard]] ExprPtr find(const ast::Name& name) const;
  [[nodiscard]] const std::vector<NamedValue>& all() const { return all_; }
  void make_nullable();

 private:
  static constexpr std::size_t ambiguous = static_cast<std::size_t>(-1);
  std::vector<NamedValue> all_;
  std::unordered_map<std::string, std::size_t> positions_;
};

/// The names that an expression can use: those of its own FROM, and then those of the enclosing queries.
class Scope {
 public:
  explicit Scope(const Scope* parent = nullptr) : parent_(parent) {}

  /// `qualifier` is an alias, a table's full name, or empty. Without `unqualified`, the columns need the qualifier.
  void add_table(std::vector<std::string> qualifier, const NamedValues& columns, bool unqualified = true);
  /// Adds the tables of a join's right side, which was written at `span`.
  void append(Scope right, Span span);
  /// For USING: the `merged` columns come first, and hide the others of their names unless those are qualified.
  void merge_columns(const NamedValues& merged);
  /// For the side of an outer join that is padded with NULLs.
  void make_nullable();

  /// The column, or the field inside one, that `path` names; null if its first part names nothing.
  [[nodiscard]] ExprPtr find(const ast::Path& path) const;
  /// Reports that `path` names nothing, with the nearest name.
  [[noreturn]] void refuse(const ast::Path& path) const;
  /// What `*` stands for.
  [[nodiscard]] const NamedValues& columns() const { return columns_; }
  /// What `path.*` stands for: a table's columns, or a ROW's fields.
  [[nodiscard]] std::vector<NamedValue> columns_of(const ast::Path& path) const;

 private:
  struct Table {
    std::vector<std::string> qualifier;
    NamedValues columns;
  };
  /// The table that the first `parts` of the path name, or null.
  [[nodiscard]] const Table* find_table(const ast::Path& path, std::size_t parts) const;

  const Scope* parent_;
  std::vector<Table> tables_;
  NamedValues columns_;
};

[[nodiscard]] ExprPtr field_of(const ExprPtr& row, const ast::Name& field);

/// Makes names distinct as Flink does: a second `id` becomes `id0`, a third `id1`.
[[nodiscard]] std::vector<std::string> distinct_names(std::vector<std::string> names);

}  // namespace weir::binding
