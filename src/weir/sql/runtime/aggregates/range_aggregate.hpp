#pragma once

#include <cstdint>
#include <span>

#include <weir/sql/runtime/aggregates/aggregate_function.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {

/// One result for each run of rows, as MATCH_RECOGNIZE needs. Run i ends before row `ends[i]`, and may be empty.
[[nodiscard]] Column aggregate_ranges(const AggregateCall& call, const ColumnBatch& rows,
                                      std::span<const std::uint32_t> ends);

}  // namespace weir
