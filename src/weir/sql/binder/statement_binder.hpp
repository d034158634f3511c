#pragma once

#include <string_view>

#include <weir/sql/binder/query_binder.hpp>
#include <weir/sql/parser/statement.hpp>

namespace weir::binding {

/// Binds one statement. Whatever changes the catalog does so as its last step, once nothing else can fail.
class StatementBinder {
 public:
  StatementBinder(const BindContext& context, std::string_view text)
      : context_(context), catalog_(context.catalog), text_(text), queries_(context) {}

  // binder.cpp
  BoundStatement operator()(const ast::QueryPtr& query);
  BoundStatement operator()(const ast::Explain& explain);
  BoundStatement operator()(const ast::SetOption& set) const;
  // bind_inserts.cpp
  BoundStatement operator()(const ast::Inserts& inserts);
  // define_tables.cpp
  BoundStatement operator()(const ast::CreateTable& create);
  BoundStatement operator()(const ast::Alter& alter);
  // define_objects.cpp
  BoundStatement operator()(const ast::CreateView& create);
  BoundStatement operator()(const ast::CreateContainer& create);
  BoundStatement operator()(const ast::Drop& drop);
  BoundStatement operator()(const ast::Use& use);
  // show.cpp
  BoundStatement operator()(const ast::Show& show);

 private:
  struct DatabaseName {
    std::string catalog;
    std::string database;
  };
  [[nodiscard]] ObjectName object_name(const ast::Path& path) const;
  /// The current database if there is no path.
  [[nodiscard]] DatabaseName database_name(const ast::Path* path) const;
  /// A table or view with the creation's name and comment, or nothing if IF NOT EXISTS finds one.
  [[nodiscard]] std::optional<CatalogTable> start_creation(const ast::Creation& creation, ast::ObjectKind kind) const;
  /// The object that DROP or ALTER is about, or null if IF EXISTS finds none.
  [[nodiscard]] CatalogTablePtr find_target(const ast::Path& path, ast::ObjectKind kind, bool temporary,
                                            bool if_exists) const;

  PlanPtr bind_insert(const ast::Insert& insert);
  BoundInserts create_from_query(const ast::CreateTable& create, CatalogTable start);
  void rename(const CatalogTable& table, const ast::Path& new_name);
  [[nodiscard]] BoundRows shown_rows(const ast::Show& show) const;

  const BindContext& context_;
  Catalog& catalog_;
  std::string_view text_;
  QueryBinder queries_;
};

/// Writes `values`, one for each of the table's persisted columns or null, converted to the columns' types.
[[nodiscard]] PlanPtr insert_plan(logical::Insert insert, const PlanPtr& query, Exprs values, Span span);

}  // namespace weir::binding
