#include <algorithm>

#include <weir/sql/planner/strategies.hpp>

namespace weir::planner {
namespace {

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
  return field.descending ? call.name == "COUNT" || call.name == "MAX" : call.name == "MIN";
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
