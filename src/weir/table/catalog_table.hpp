#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weir/table/data_type.hpp>

namespace weir {

/// Writes a name in backquotes, as SQL would read it back.
[[nodiscard]] std::string quote_name(std::string_view name);

/// Writes a string literal, as SQL would read it back.
[[nodiscard]] std::string quote_text(std::string_view text);

/// The full name of a table or a view.
struct ObjectName {
  std::string catalog;
  std::string database;
  std::string object;

  [[nodiscard]] std::string to_string() const;  ///< catalog.database.object
  [[nodiscard]] std::string to_sql() const;     ///< The same, with each part in backquotes.
  auto operator<=>(const ObjectName&) const = default;
};

using CatalogOptions = std::map<std::string, std::string>;

enum class ColumnKind : std::uint8_t { physical, metadata, computed };

struct CatalogColumn {
  std::string name;
  DataType type;
  ColumnKind kind = ColumnKind::physical;
  std::string expression;    ///< A computed column's SQL, over the physical and metadata columns.
  std::string metadata_key;  ///< What a metadata column asks of the connector: its FROM key, or else its name.
  bool is_virtual = false;   ///< A metadata column that is read but never written.
  std::optional<std::string> comment;

  /// Whether an INSERT supplies this column.
  [[nodiscard]] bool is_persisted() const { return kind != ColumnKind::computed && !is_virtual; }
};

struct CatalogWatermark {
  std::string column;
  std::string expression;  ///< SQL, over all the table's columns.
};

/// Supplies the rows of a table that has no connector, such as one made from a DataStream.
/// Whoever registers the table derives from this; the catalog and the binder only carry it.
class TableOrigin {
 public:
  virtual ~TableOrigin() = default;
};

/// A view's query is bound anew at each use, in the database that was current when the view was made.
struct ViewDefinition {
  std::string query;
  std::string catalog;
  std::string database;
  std::vector<std::string> query_columns;  ///< The query's own names for the view's columns, in order.
};

/// A table or a view. Invariant: column names are unique, and the keys and the watermark name existing columns.
struct CatalogTable {
  ObjectName name;
  std::vector<CatalogColumn> columns;
  std::vector<std::string> primary_key;
  std::string primary_key_name;
  std::vector<std::string> partition_keys;
  std::optional<CatalogWatermark> watermark;
  /// As declared in the catalog. In a bound plan, hints have been merged in and environment variables filled in.
  CatalogOptions options;
  std::optional<std::string> comment;
  std::string distribution;  ///< The DISTRIBUTED clause, if there is one.
  bool is_temporary = false;
  std::optional<ViewDefinition> view;
  std::shared_ptr<const TableOrigin> origin;

  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view column) const;
};

using CatalogTablePtr = std::shared_ptr<const CatalogTable>;

}  // namespace weir
