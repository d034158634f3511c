#pragma once

#include <weir/sql/binder/relation.hpp>
#include <weir/sql/parser/mistake.hpp>

namespace weir::binding {

/// A subquery as something to join with. For one row of the enclosing query, the subquery's rows are the `outputs` of
/// those rows of `relation` that meet the `conditions`. Both are over the ids of the two sides.
struct Joinable {
  Relation relation;
  Exprs outputs;
  Exprs conditions;
  /// The subquery is an aggregate without keys, which has exactly one row. If no row of `relation` meets the
  /// conditions, the `outputs` of a row of NULLs are that row.
  bool is_single_row = false;
};

/// How the result will be joined.
enum class JoinUse : std::uint8_t {
  matches,  ///< An inner, semi or anti join: `is_single_row` is never set.
  padded,   ///< A left join: the outputs are NULL where the columns are, unless `is_single_row` is set.
};

/// Rewrites a subquery so that it refers to no column of `outer`. Markers of queries further out stay.
///
/// Where it can, it pulls the correlated conditions up, which leaves an ordinary equi-join. Below any step where it
/// cannot, it joins in the distinct values of the outer columns and carries them along, as Neumann and Kemper do in
/// "Unnesting Arbitrary Queries".
[[nodiscard]] Joinable decorrelate(const PlanPtr& subquery, const Relation& outer, JoinUse use, ColumnIds& ids,
                                   PlanFacts& facts, Span span);

}  // namespace weir::binding
