#include <fmt/format.h>

#include <weir/table/catalog_table.hpp>

namespace weir {
namespace {

std::string enclose_in(char quote, std::string_view text) {
  std::string enclosed(1, quote);
  for (const char c : text) enclosed.append(c == quote ? 2 : 1, c);
  return enclosed += quote;
}

}  // namespace

std::string quote_name(std::string_view name) { return enclose_in('`', name); }

std::string quote_text(std::string_view text) { return enclose_in('\'', text); }

std::string ObjectName::to_string() const { return fmt::format("{}.{}.{}", catalog, database, object); }

std::string ObjectName::to_sql() const {
  return fmt::format("{}.{}.{}", quote_name(catalog), quote_name(database), quote_name(object));
}

std::optional<std::size_t> CatalogTable::find_column(std::string_view column) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == column) return i;
  }
  return std::nullopt;
}

}  // namespace weir
