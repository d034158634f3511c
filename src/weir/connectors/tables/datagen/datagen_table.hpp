#pragma once

#include <memory>

#include <weir/table/table_factory.hpp>

namespace weir {

/// Makes up rows: sequences, random values and the present time.
[[nodiscard]] std::unique_ptr<TableSource> open_datagen_source(const CatalogTablePtr& table,
                                                               const TableContext& context);

}  // namespace weir
