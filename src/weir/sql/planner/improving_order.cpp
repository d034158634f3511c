#include <algorithm>

#include <weir/sql/functions/evaluator.hpp>
#include <weir/sql/planner/strategies.hpp>

namespace weir::planner {
namespace {

bool is_number_from_zero(const ExprPtr& expr) {
  if (!expr->is_literal() || !expr->type.is_numeric()) return false;
  return expr->is_null() || evaluate_constant(make_cast(expr, DataType::float64())).as<double>() >= 0;
}

ExprPtr without_widening(const ExprPtr& expr) {
  if (!expr->is_call("CAST")) return expr;
  const std::optional<DataType> wider = common_type(expr->type, expr->args.front()->type);
  return wider && wider->same_as(expr->type) ? expr->args.front() : expr;
}

/// Whether the condition says that `value` is at least some number that is not negative.
bool rules_out_negatives(const ExprPtr& condition, const ExprPtr& value) {
  return std::ranges::any_of(conjuncts(condition), [&](const ExprPtr& test) {
    const bool flipped = test->is_call("<") || test->is_call("<=");
    if (!flipped && !test->is_call(">") && !test->is_call(">=")) return false;
    return equal(without_widening(test->args[flipped ? 1 : 0]), without_widening(value)) &&
           is_number_from_zero(test->args[flipped ? 0 : 1]);
  });
}

/// Of a value over the columns of `node`, in the rows for which `condition` holds.
bool never_negative(const PlanNode& node, const ExprPtr& value, const ExprPtr& condition) {
  if (is_number_from_zero(value) || rules_out_negatives(condition, value)) return true;
  if (value->is_call("CASE")) {
    for (std::size_t result = 1; result < value->args.size(); result += 2) {
      if (!is_number_from_zero(value->args[result])) return false;
    }
    return is_number_from_zero(value->args.back());
  }
  if (!value->is_column()) return false;
  if (const auto* filter = node.as<logical::Filter>()) {
    return never_negative(*node.input(), value, make_and({condition, filter->condition}));
  }
  const auto* project = node.as<logical::Project>();
  return project != nullptr &&
         never_negative(*node.input(), project->expressions[value->index], substitute(condition, project->expressions));
}

bool only_rises(const AggregateCall& call, const PlanNode& input) {
  if (call.name != "SUM") return call.name == "COUNT" || call.name == "MAX";
  const auto column = [&](std::size_t index) { return make_column(index, input.fields[index].type); };
  return never_negative(input, column(call.arguments.front()), call.filter ? column(*call.filter) : make_boolean(true));
}

/// Whether no update of an aggregate over an append-only input moves a row back in the order of `field`.
bool only_improves(const PlanNode& node, SortField field, TraitCache& traits) {
  if (const auto* project = node.as<logical::Project>()) {
    const ExprPtr& expr = project->expressions[field.column];
    field.column = expr->index;
    return expr->is_column() && only_improves(*node.input(), field, traits);
  }
  const auto* aggregate = node.as<logical::Aggregate>();
  if (aggregate == nullptr || !traits.of(node.input()).append_only()) return false;
  if (field.column < aggregate->keys.size()) return true;
  const AggregateCall& call = aggregate->calls[field.column - aggregate->keys.size()];
  if (call.user || (call.type.nullable() && field.nulls_first)) return false;
  return field.descending ? only_rises(call, *node.input()) : call.name == "MIN";
}

}  // namespace

std::optional<Columns> find_improving_key(const PlanNode& node, TraitCache& traits) {
  constexpr std::int64_t most_places_to_search = 1000;
  const Traits& input = traits.of(node.input());
  if (!input.updates || input.deletes || !input.keyed_updates) return std::nullopt;
  const auto* sort = node.as<logical::Sort>();
  if (sort != nullptr ? !is_top_n(*sort, input) : node.as<logical::Rank>() == nullptr) return std::nullopt;
  const logical::Rank rank = sort != nullptr ? as_rank(*sort) : *node.as<logical::Rank>();
  const auto improves = [&](const SortField& field) { return only_improves(*node.input(), field, traits); };
  if (rank.function != RankFunction::row_number || rank.last > most_places_to_search || rank.order.empty() ||
      !std::ranges::all_of(rank.order, improves)) {
    return std::nullopt;
  }
  const auto key =
      std::ranges::find_if(input.unique_keys, [&](const Columns& unique) { return covers(unique, rank.partition); });
  return key != input.unique_keys.end() ? std::optional(*key) : std::nullopt;
}

}  // namespace weir::planner
