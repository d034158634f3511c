#pragma once

#include <cstddef>
#include <vector>

#include <weir/operators/partitioning.hpp>

namespace weir {

/// Sends each row of a ColumnBatch to the subtask that holds the state of its `RowKey` over these columns.
[[nodiscard]] Partitioning hash_partitioning(std::vector<std::size_t> columns);

}  // namespace weir
