#pragma once

#include <weir/sql/functions/evaluator.hpp>

namespace weir {

class OperatorContext;

/// The time zone, clock, watermark and a seed of its own for an operator's expressions. `context` must outlive them.
[[nodiscard]] EvaluationContext evaluation_context(const OperatorContext& context);

}  // namespace weir
