#include <fmt/format.h>

#include <weir/connectors/tables/connector_support.hpp>

namespace weir {

OptionReader options_of(const CatalogTable& table) {
  OptionReader options(table.options, table.name.object);
  options.accept({"connector", "scan.watermark.emit.strategy", "scan.watermark.idle-timeout",
                  "scan.watermark.alignment.group", "scan.watermark.alignment.max-drift",
                  "scan.watermark.alignment.update-interval"});
  return options;
}

std::optional<int> parallelism_option(const OptionReader& options, std::string_view key) {
  constexpr std::int64_t most = 32768;
  const auto value = options.integer(key, 1);
  if (value > most) options.fail_value(key, fmt::format("at most {}", most));
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

TimeZone session_zone(const TableContext& context) {
  return TimeZone::named(context.configuration.text("table.local-time-zone"));
}

void refuse_metadata_columns(const CatalogTable& table, const OptionReader& options) {
  for (const CatalogColumn& column : table.columns) {
    if (column.kind != ColumnKind::metadata) continue;
    options.fail(fmt::format("the connector '{}' has no metadata for the column '{}'", options.required("connector"),
                             column.name));
  }
}

void refuse_overwrite(const WriteRequest& request, const OptionReader& options) {
  if (!request.overwrite) return;
  options.fail(fmt::format("the connector '{}' does not support INSERT OVERWRITE", options.required("connector")));
}

}  // namespace weir
