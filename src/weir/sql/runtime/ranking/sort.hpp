#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/table/data_type.hpp>
#include <weir/table/row_codec.hpp>

// Each of these takes an append-only input in one subtask, keeps its columns, and only inserts.
namespace weir {

struct LimitSpec {
  std::int64_t offset = 0;
  std::optional<std::int64_t> count;
};

[[nodiscard]] OperatorFactory make_limit(LimitSpec spec);

/// Rows that tie keep their order of arrival.
struct SortSpec {
  std::vector<DataType> types;
  std::vector<SortField> order;
};

/// Batch mode's ORDER BY: emits when the input ends, and spills beyond the operator's managed memory.
[[nodiscard]] OperatorFactory make_sort(SortSpec spec);

/// Streaming ORDER BY: the first field is the event time, ascending. Rows leave as the watermark passes them.
[[nodiscard]] OperatorFactory make_time_sort(SortSpec spec);

}  // namespace weir
