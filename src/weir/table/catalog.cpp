#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weir/core/errors.hpp>
#include <weir/core/spelling.hpp>
#include <weir/table/catalog.hpp>

namespace weir {
namespace {

template <typename Entry>
std::vector<std::string> catalog_keys(const std::map<std::string, Entry>& entries) {
  std::vector<std::string> keys;
  keys.reserve(entries.size());
  for (const auto& entry : entries) keys.push_back(entry.first);
  return keys;
}

template <typename Entries>
auto& catalog_entry(Entries& entries, std::string_view kind, const std::string& name) {
  const auto found = entries.find(name);
  if (found == entries.end()) {
    throw ConfigError(fmt::format("there is no {} '{}'.{}", kind, name, did_you_mean(name, catalog_keys(entries))));
  }
  return found->second;
}

}  // namespace

Catalog::Catalog() {
  create_catalog("default_catalog", "default_database");
  use_catalog("default_catalog");
}

const Catalog::Databases& Catalog::databases(const std::string& catalog) const {
  return catalog_entry(catalogs_, "catalog", catalog);
}

void Catalog::use_catalog(const std::string& catalog) { use_database(catalog, databases(catalog).default_database); }

void Catalog::use_database(const std::string& catalog, const std::string& database) {
  std::ignore = this->database(catalog, database);
  current_catalog_ = catalog;
  current_database_ = database;
}

std::vector<std::string> Catalog::catalog_names() const { return catalog_keys(catalogs_); }

void Catalog::create_catalog(const std::string& catalog, const std::string& default_database) {
  if (has_catalog(catalog)) throw ConfigError(fmt::format("catalog '{}' already exists.", catalog));
  catalogs_[catalog] = {default_database, {{default_database, {}}}};
}

void Catalog::drop_catalog(const std::string& catalog) {
  std::ignore = databases(catalog);
  if (catalog == current_catalog_) {
    throw ConfigError(fmt::format("catalog '{}' is in use. USE another before dropping it.", catalog));
  }
  catalogs_.erase(catalog);
}

std::vector<std::string> Catalog::database_names(const std::string& catalog) const {
  return catalog_keys(databases(catalog).by_name);
}

bool Catalog::has_database(const std::string& catalog, const std::string& database) const {
  return has_catalog(catalog) && databases(catalog).by_name.contains(database);
}

const CatalogDatabase& Catalog::database(const std::string& catalog, const std::string& database) const {
  return catalog_entry(databases(catalog).by_name, "database", database);
}

CatalogDatabase& Catalog::mutable_database(const std::string& catalog, const std::string& database) {
  return catalog_entry(catalog_entry(catalogs_, "catalog", catalog).by_name, "database", database);
}

void Catalog::create_database(const std::string& catalog, const std::string& database, CatalogDatabase definition) {
  if (!catalog_entry(catalogs_, "catalog", catalog).by_name.emplace(database, std::move(definition)).second) {
    throw ConfigError(fmt::format("database '{}' already exists.", database));
  }
}

void Catalog::alter_database(const std::string& catalog, const std::string& database, const CatalogOptions& options) {
  CatalogDatabase& altered = mutable_database(catalog, database);
  for (const auto& [key, value] : options) altered.options[key] = value;
}

void Catalog::drop_database(const std::string& catalog, const std::string& database, bool cascade) {
  if (!this->database(catalog, database).tables.empty() && !cascade) {
    throw ConfigError(fmt::format("database '{}' is not empty. Add CASCADE to drop its tables too.", database));
  }
  if (catalog == current_catalog_ && database == current_database_) {
    throw ConfigError(fmt::format("database '{}' is in use. USE another before dropping it.", database));
  }
  catalogs_.at(catalog).by_name.erase(database);
}

ObjectName Catalog::qualify(std::span<const std::string> path) const {
  if (path.empty() || path.size() > 3) {
    throw ConfigError(
        fmt::format("'{}' is no table's name, which is at most catalog.database.table.", fmt::join(path, ".")));
  }
  return {path.size() == 3 ? path[0] : current_catalog_, path.size() > 1 ? path[path.size() - 2] : current_database_,
          path.back()};
}

CatalogTablePtr Catalog::find(const ObjectName& name) const {
  const CatalogTablePtr temporary = find(name, true);
  return temporary ? temporary : find(name, false);
}

CatalogTablePtr Catalog::find(const ObjectName& name, bool temporary) const {
  if (temporary) return temporary_.contains(name) ? temporary_.at(name) : nullptr;
  if (!has_database(name.catalog, name.database)) return nullptr;
  const auto& tables = database(name.catalog, name.database).tables;
  return tables.contains(name.object) ? tables.at(name.object) : nullptr;
}

std::vector<CatalogTablePtr> Catalog::list(const std::string& catalog, const std::string& database) const {
  std::map<std::string, CatalogTablePtr> visible = this->database(catalog, database).tables;
  for (const auto& [name, table] : temporary_) {
    if (name.catalog == catalog && name.database == database) visible[name.object] = table;
  }
  std::vector<CatalogTablePtr> tables;
  tables.reserve(visible.size());
  for (const auto& entry : visible) tables.push_back(entry.second);
  return tables;
}

void Catalog::create(CatalogTable table) {
  if (const CatalogTablePtr existing = find(table.name, table.is_temporary)) {
    throw ConfigError(fmt::format("{} '{}' already exists. Drop it first, or write IF NOT EXISTS.",
                                  existing->view ? "view" : "table", table.name.to_string()));
  }
  replace(std::move(table));
}

void Catalog::replace(CatalogTable table) {
  const auto shared = std::make_shared<const CatalogTable>(std::move(table));
  const ObjectName& name = shared->name;
  (shared->is_temporary ? temporary_[name] : mutable_database(name.catalog, name.database).tables[name.object]) =
      shared;
}

bool Catalog::drop(const ObjectName& name, bool temporary) {
  if (temporary) return temporary_.erase(name) > 0;
  return has_database(name.catalog, name.database) &&
         mutable_database(name.catalog, name.database).tables.erase(name.object) > 0;
}

}  // namespace weir
