#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/operators/operator.hpp>
#include <weir/sql/functions/expression.hpp>
#include <weir/sql/runtime/aggregates/aggregate_function.hpp>
#include <weir/table/row_codec.hpp>

namespace weir {

/// One value that DEFINE or MEASURES reads from the rows matched so far. In DEFINE, those include the row being tried.
/// `A.price` is the last `price` of A; a plain `price` is the last of all variables.
struct MatchTerm {
  enum class Kind : std::uint8_t {
    first,       ///< FIRST(argument, offset)
    last,        ///< LAST(argument, offset). MATCH_ROWTIME() is the last time of all variables.
    aggregate,   ///< `aggregate`, whose argument columns are positions in `arguments`
    classifier,  ///< The name of the last row's variable
  };
  Kind kind = Kind::last;
  std::optional<std::size_t> variable;  ///< Nothing means the rows of all variables.
  Exprs arguments;                      ///< Over one input row. FIRST and LAST have one.
  std::size_t offset = 0;
  std::optional<AggregateCall> aggregate;
};

/// One step of PATTERN, which is a sequence of distinct variables.
struct PatternVariable {
  std::string name;
  ExprPtr condition;  ///< Its column references are positions in `MatchSpec::terms`. Null accepts any row.
  std::size_t min = 1;
  std::optional<std::size_t> max = 1;
  bool reluctant = false;
};

enum class MatchSkip : std::uint8_t { to_next_row, past_last_row, to_first, to_last };

/// MATCH_RECOGNIZE with ONE ROW PER MATCH. The input is append-only and hashed by `partition` (or in one subtask).
/// It only inserts: the partition columns, then the measures.
struct MatchSpec {
  std::vector<DataType> types;
  std::vector<std::size_t> partition;
  std::vector<SortField> order;  ///< The first is the time, ascending.
  bool processing_time = false;  ///< Rows are matched as they arrive, and `order` is not read.
  std::vector<PatternVariable> pattern;
  std::vector<MatchTerm> terms;
  Exprs measures;  ///< Their column references are positions in `terms`.
  MatchSkip skip = MatchSkip::to_next_row;
  std::size_t skip_variable = 0;  ///< For `to_first` and `to_last`.
  std::optional<Duration> within;
};

/// Refuses, as Flink does, a pattern that can match no rows or that ends in a greedy quantifier.
[[nodiscard]] OperatorFactory make_match_recognize(MatchSpec spec);

}  // namespace weir
