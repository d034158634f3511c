#pragma once

#include <cstddef>

/// What one statement may hold. They keep every recursive walk, here and in later stages, well within a thread's
/// stack. Lists are not limited: columns, IN items, rows of VALUES, and chains of AND, OR or UNION.
namespace weir::sql_limits {

inline constexpr std::size_t statement_bytes = std::size_t{16} << 20U;
/// Brackets, calls, subqueries and types inside each other; also views on views.
inline constexpr std::size_t nesting = 200;
/// Operators applied to each other's results, as in `a + b + c`, and the steps from a table to a query's result.
inline constexpr std::size_t height = 1000;
/// The groupings that GROUPING SETS, ROLLUP and CUBE may expand to.
inline constexpr std::size_t grouping_sets = 4096;

}  // namespace weir::sql_limits
