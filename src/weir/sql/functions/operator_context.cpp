#include <weir/core/keys.hpp>
#include <weir/operators/operator.hpp>
#include <weir/sql/functions/operator_context.hpp>

namespace weir {

EvaluationContext evaluation_context(const OperatorContext& context) {
  const SubtaskInfo& subtask = context.subtask();
  return {.zone = TimeZone::named(context.job().configuration.text("table.local-time-zone")),
          .clock = context.job().services.clock,
          .seed = hash_words(checksum(subtask.attempt_id) + subtask.index, hash_key(subtask.operator_id)),
          .watermark = [&context] { return context.watermark(); }};
}

}  // namespace weir
