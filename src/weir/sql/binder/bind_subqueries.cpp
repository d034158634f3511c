#include <fmt/format.h>

#include <weir/sql/binder/query_binder.hpp>

namespace weir::binding {
namespace {

Exprs pairwise_equal(const Exprs& left, const Exprs& right) {
  Exprs tests;
  for (std::size_t i = 0; i < right.size(); ++i) tests.push_back(make_call("=", {left[i], right[i]}));
  return tests;
}

bool has_at_most_one_row(const PlanPtr& plan) {
  if (const auto* groups = plan->as<logical::Aggregate>()) return groups->keys.empty();
  if (const auto* sort = plan->as<logical::Sort>()) return sort->limit && *sort->limit <= 1;
  if (const auto* values = plan->as<logical::Values>()) return values->rows.size() <= 1;
  return (plan->as<logical::Project>() != nullptr || plan->as<logical::Filter>() != nullptr) &&
         has_at_most_one_row(plan->input());
}

/// TRUE if `found`, or else NULL if `unknown`, or else FALSE.
ExprPtr three_valued(const ExprPtr& found, const ExprPtr& unknown) {
  return make_call("CASE", {found, make_boolean(true), unknown, make_null(DataType::boolean()), make_boolean(false)});
}

}  // namespace

ExprPtr QueryBinder::bind_subquery(const ast::Expr& expression, const Place& place) {
  if (!place.allows_subqueries) throw ConfigError(fmt::format("a subquery is not allowed in {}.", place.clause));
  Exprs arguments = bind_all(expression.arguments, place);
  const PlanPtr plan = bind_query(*expression.query, &place.scope, false);
  DataType type = DataType::boolean().not_null();
  if (expression.kind != ast::ExprKind::exists) {
    if (!arguments.empty() && arguments[0]->is_call("ROW") && plan->width() > 1) arguments = Exprs(arguments[0]->args);
    if (const std::size_t needed = std::max<std::size_t>(1, arguments.size()); plan->width() != needed) {
      throw Mistake(expression.query->span, fmt::format("this subquery must give {} column{}, but it gives {}.", needed,
                                                        needed == 1 ? "" : "s", plan->width()));
    }
    if (arguments.size() > 1 && expression.text != "=") {
      refuse_feature(expression.span, "Comparing several columns with SOME or ALL", "Use IN, NOT IN or EXISTS.");
    }
    type = arguments.empty() ? plan->fields[0].type.with_nullable(true)
                             : make_and(pairwise_equal(arguments, columns_of(plan)))->type;
  }
  for (const ExprPtr& reference : facts_.outer_references(plan)) arguments.push_back(lift_outer_markers(reference));
  subqueries_.push_back({expression.kind, plan, expression.text, expression.span});
  return make_marker(std::string(subquery_marker), type, std::move(arguments), subqueries_.size() - 1);
}

void QueryBinder::apply_filter(Relation& relation, const Exprs& conditions) {
  Exprs plain;
  Exprs with_subqueries;
  for (const ExprPtr& conjunct : conjuncts(make_and(conditions))) {
    (has_marker(conjunct, subquery_marker) ? with_subqueries : plain).push_back(conjunct);
  }
  relation.keep_if(plain);
  Exprs rest;
  for (const ExprPtr& conjunct : with_subqueries) {
    if (!apply_as_semi_join(relation, conjunct)) rest.push_back(conjunct);
  }
  relation.keep_if(attach_subqueries(relation, std::move(rest)));
}

bool QueryBinder::apply_as_semi_join(Relation& relation, const ExprPtr& condition) {
  bool negated = false;
  const Expr* test = condition.get();
  for (; test->is_call("NOT"); test = test->args[0].get()) negated = !negated;
  if (!test->is_marker(subquery_marker)) return false;
  const Subquery subquery = subqueries_[test->index];
  const bool is_in = subquery.kind == ast::ExprKind::some && subquery.comparator == "=";
  if (!is_in && subquery.kind != ast::ExprKind::exists) return false;

  const Exprs left = attach_subqueries(relation, test->args);
  Joinable right = decorrelate(subquery.plan, relation, JoinUse::matches, ids_, facts_, subquery.span);
  for (const ExprPtr& same : is_in ? pairwise_equal(left, right.outputs) : Exprs{}) {
    // NOT IN also fails where the comparison is unknown.
    right.conditions.push_back(negated && same->type.nullable() ? make_call("IS NOT FALSE", {same}) : same);
  }
  relation.join_with(right.relation, negated ? JoinType::anti : JoinType::semi, right.conditions);
  checked(relation.plan(), subquery.span);
  return true;
}

Exprs QueryBinder::attach_subqueries(Relation& relation, Exprs expressions) {
  Replacements values;
  for (const ExprPtr& marker : markers_in({&expressions}, subquery_marker)) {
    const Subquery subquery = subqueries_[marker->index];
    const Exprs arguments = attach_subqueries(relation, marker->args);
    values.emplace(marker, blaming(subquery.span, [&] { return attach_subquery(relation, subquery, arguments); }));
  }
  if (values.empty()) return expressions;
  rewrite_all({&expressions},
              [&](const ExprPtr& node) { return node->is_marker(subquery_marker) ? values.at(node) : nullptr; });
  return expressions;
}

ExprPtr QueryBinder::attach_subquery(Relation& relation, const Subquery& subquery, const Exprs& arguments) {
  const PlanPtr& plan = subquery.plan;
  if (subquery.kind == ast::ExprKind::exists) return attach_exists(relation, plan, subquery.span);
  if (subquery.kind == ast::ExprKind::some) return attach_some(relation, subquery, arguments);
  if (has_at_most_one_row(plan)) return attach_totals(relation, plan, subquery.span).front();
  return attach_totals(relation, aggregate(plan, {}, {call_on(plan, "SINGLE_VALUE", {0})}), subquery.span).front();
}

Exprs QueryBinder::attach_totals(Relation& relation, const PlanPtr& totals, Span span) {
  const Joinable right = decorrelate(totals, relation, JoinUse::padded, ids_, facts_, span);
  relation.join_with(right.relation, JoinType::left, right.conditions);
  checked(relation.plan(), span);
  return right.outputs;
}

ExprPtr QueryBinder::attach_exists(Relation& relation, const PlanPtr& rows, Span span) {
  // Unlike a count, the greatest of a constant does not change with each row, so a stream emits no needless updates.
  const PlanPtr ones = project(rows, {make_integer(1)});
  return make_call("IS NOT NULL", attach_totals(relation, aggregate(ones, {}, {call_on(ones, "MAX", {0})}), span));
}

ExprPtr QueryBinder::attach_some(Relation& relation, const Subquery& subquery, const Exprs& left) {
  const Relation rows(ids_, subquery.plan);
  const auto exists = [&](const ExprPtr& condition) {
    return attach_exists(relation, filter(rows.plan(), {rows.lower(condition)}), subquery.span);
  };
  const ExprPtr same = make_and(pairwise_equal(left, rows.columns()));
  const bool is_in = subquery.comparator == "=";
  if (is_in && !same->type.nullable()) return exists(same);
  if (rows.width() > 1) {
    const ExprPtr found = exists(same);
    return three_valued(found, exists(make_call("IS NULL", {same})));
  }

  // One aggregate tells whether there are rows and NULLs, and gives the extremes that settle an inequality.
  const ExprPtr value = columns_of(rows.plan()).front();
  const ExprPtr null_flag = make_call("CASE", {make_call("IS NULL", {value}), make_integer(1), make_integer(0)});
  const PlanPtr input = project(rows.plan(), {null_flag, value});
  std::vector<AggregateCall> calls = {call_on(input, "MAX", {0})};
  if (!is_in && subquery.comparator.find('<') != std::string::npos) calls.push_back(call_on(input, "MAX", {1}));
  if (!is_in && subquery.comparator.find('>') != std::string::npos) calls.push_back(call_on(input, "MIN", {1}));
  const Exprs summary = attach_totals(relation, aggregate(input, {}, std::move(calls)), subquery.span);
  Exprs found = is_in ? Exprs{exists(same)} : Exprs{};
  for (std::size_t i = 1; i < summary.size(); ++i)
    found.push_back(make_call(subquery.comparator, {left[0], summary[i]}));
  const ExprPtr null_on_the_left = make_and({make_call("IS NULL", {left[0]}), make_call("IS NOT NULL", {summary[0]})});
  return three_valued(make_or(found), make_or({make_call("=", {summary[0], make_integer(1)}), null_on_the_left}));
}

}  // namespace weir::binding
