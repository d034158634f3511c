#include <weir/sql/planner/stage_builder.hpp>
#include <weir/sql/planner/strategies.hpp>

// A -U row costs as much as its +U, and an operator that gives them has to keep its old rows. So they are asked for
// from the sinks down, and only where the +U alone would not do.
namespace weir::planner {

void StageBuilder::find_who_needs_update_before(const Plans& roots) {
  for (const PlanPtr& root : roots) retracting_.insert(root.get());
  const Plans order = inputs_first(roots);
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    for (std::size_t input = 0; input < (*node)->inputs.size(); ++input) {
      if (needs_update_before_from(*node, input)) retracting_.insert((*node)->inputs[input].get());
    }
  }
}

bool StageBuilder::needs_update_before_from(const PlanPtr& node, std::size_t input) {
  const bool passed_down = emits_update_before(node);
  const Traits& rows = traits_.of(node->inputs[input]);
  if (node->as<logical::Insert>() != nullptr) return !sink_of(node).ignores_update_before || materialized_key(node);
  if (node->as<logical::Project>() != nullptr || node->as<logical::SetOperation>() != nullptr) return passed_down;
  if (const auto* filter = node->as<logical::Filter>())
    return passed_down || !rows.keeps_updates_whole(filter->condition);
  if (const auto* join = node->as<logical::Join>(); join != nullptr && join->as_of && input == 1)
    return !rows.keyed_updates;
  return !find_improving_key(*node, traits_);
}

}  // namespace weir::planner
