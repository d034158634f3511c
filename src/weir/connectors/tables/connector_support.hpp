#pragma once

#include <optional>
#include <string_view>

#include <weir/connectors/formats/option_reader.hpp>
#include <weir/table/table_factory.hpp>
#include <weir/table/time_zone.hpp>

namespace weir {

/// A table's options, of which those that the planner reads are already known.
[[nodiscard]] OptionReader options_of(const CatalogTable& table);

/// From 'scan.parallelism' or 'sink.parallelism'.
[[nodiscard]] std::optional<int> parallelism_option(const OptionReader& options, std::string_view key);

[[nodiscard]] TimeZone session_zone(const TableContext& context);

/// For connectors without metadata: throws ConfigError if the table has a metadata column.
void refuse_metadata_columns(const CatalogTable& table, const OptionReader& options);

/// For sinks that hold no data: throws ConfigError for INSERT OVERWRITE.
void refuse_overwrite(const WriteRequest& request, const OptionReader& options);

}  // namespace weir
