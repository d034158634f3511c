#pragma once

#include <weir/table/table_factory.hpp>

namespace weir {

/// Prints each row as Flink does: `+I[1, tea]`.
[[nodiscard]] TableSink open_print_sink(const CatalogTablePtr& table, const WriteRequest& request,
                                        const TableContext& context);

/// Drops its rows, whose columns have all been computed. With 'digest' = 'true' it prints, when the job ends, how many
/// rows the changelog leaves and a digest of them that does not depend on their order.
[[nodiscard]] TableSink open_blackhole_sink(const CatalogTablePtr& table, const WriteRequest& request,
                                            const TableContext& context);

}  // namespace weir
