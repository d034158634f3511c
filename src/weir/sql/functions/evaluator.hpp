#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/sql/functions/expression.hpp>
#include <weir/table/column_batch.hpp>
#include <weir/table/time_zone.hpp>

namespace weir {

/// What functions may know of the world. An operator gets its own from `evaluation_context` in operator_context.hpp.
struct EvaluationContext {
  TimeZone zone;                         ///< `table.local-time-zone`.
  Clock* clock = nullptr;                ///< For NOW, PROCTIME and the like; required only by those.
  std::uint64_t seed = 0;                ///< For RAND and UUID.
  std::function<Timestamp()> watermark;  ///< For CURRENT_WATERMARK, which is NULL without it.
};

/// Computes expressions over a batch at a time. Constant arguments are prepared once, a repeated subexpression is
/// computed once, and a branch of CASE, AND or OR can fail only on rows that reach it. Bad values throw DataError.
/// For one thread.
class Evaluator {
 public:
  Evaluator();  ///< Of no expressions.
  /// `condition` may be a null pointer.
  Evaluator(const Exprs& expressions, const ExprPtr& condition, const EvaluationContext& context);
  Evaluator(const Exprs& expressions, const EvaluationContext& context) : Evaluator(expressions, nullptr, context) {}
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  /// A column for each expression, with the rows for which the condition is TRUE, and their kinds.
  /// A column of `input` that no expression reads may be a null pointer.
  [[nodiscard]] ColumnBatch evaluate(const ColumnBatch& input);
  /// Only the rows for which the condition is TRUE, ascending, until the next call.
  [[nodiscard]] RowIndices select(const ColumnBatch& input);

 private:
  class Program;
  std::unique_ptr<Program> program_;
};

/// The value of an expression without columns.
[[nodiscard]] Value evaluate_constant(const ExprPtr& expr, const EvaluationContext& context = {});

/// Replaces constant subtrees by literals of the same type, and simplifies AND, OR and CASE around them. A subtree that
/// fails is left, since no row may ever reach it. With `fix_time`, as for a batch job, CURRENT_DATE, NOW and the like
/// become the context's present time.
[[nodiscard]] ExprPtr fold_constants(const ExprPtr& expr, const EvaluationContext& context, bool fix_time = false);

}  // namespace weir
