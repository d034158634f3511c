#pragma once

#include <weir/connectors/formats/format.hpp>

namespace weir {

[[nodiscard]] FormatPtr make_csv_format(const OptionReader& options, RecordSchema schema);

[[nodiscard]] Schema infer_csv_schema(const OptionReader& options, BlockReader& file, CatalogOptions& settled);

}  // namespace weir
