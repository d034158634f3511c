#pragma once

#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/sql/functions/expression.hpp>

namespace weir {

/// Filters, then projects. Takes any partitioning and any row kinds, and keeps each row's kind.
struct CalcSpec {
  ExprPtr filter;     ///< Over the input. Null keeps every row.
  Exprs projections;  ///< The output columns; evaluated only for rows that pass the filter.
};

[[nodiscard]] OperatorFactory make_calc(CalcSpec spec);

/// Emits each row once for each projection, as grouping sets need. Row kinds are kept, and the copies of one row
/// leave together, in the order of the projections.
struct ExpandSpec {
  std::vector<Exprs> projections;  ///< All of the same types.
};

[[nodiscard]] OperatorFactory make_expand(ExpandSpec spec);

}  // namespace weir
