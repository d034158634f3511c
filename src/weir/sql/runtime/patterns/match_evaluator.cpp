#include <weir/core/errors.hpp>
#include <weir/sql/runtime/aggregates/range_aggregate.hpp>
#include <weir/sql/runtime/patterns/match_evaluator.hpp>

namespace weir {

MatchTerms::MatchTerms(const MatchSpec& spec, const EvaluationContext& context) : spec_(spec), codec_(spec.types) {
  for (const MatchTerm& term : spec.terms) {
    std::vector<std::size_t> columns;
    for (const ExprPtr& argument : term.arguments) {
      for (const std::size_t column : used_columns(argument)) columns.push_back(column);
    }
    arguments_.push_back({std::move(columns), Evaluator(term.arguments, context)});
  }
}

ColumnBatch MatchTerms::evaluate(std::span<const MatchRef> matches, std::span<const std::size_t> wanted) {
  std::vector<ColumnPtr> columns(spec_.terms.size());
  for (const std::size_t term : wanted) {
    const MatchTerm::Kind kind = spec_.terms[term].kind;
    columns[term] = kind == MatchTerm::Kind::aggregate    ? aggregate(term, matches)
                    : kind == MatchTerm::Kind::classifier ? classify(matches)
                                                          : navigate(term, matches);
  }
  return {std::move(columns), matches.size()};
}

ColumnPtr MatchTerms::navigate(std::size_t term, std::span<const MatchRef> matches) {
  const MatchTerm& wanted = spec_.terms[term];
  rows_.clear();
  indices_.clear();
  for (const MatchRef& match : matches) {
    const auto [begin, end] = match.path.rows_of(wanted.variable);
    const bool exists = wanted.offset < end - begin;
    indices_.push_back(exists ? rows_.size() + 1 : 0);
    if (!exists) continue;
    const std::size_t row = wanted.kind == MatchTerm::Kind::first ? begin + wanted.offset : end - 1 - wanted.offset;
    rows_.emplace_back(match.partition->rows[row].packed);
  }
  if (rows_.size() == matches.size()) return evaluate_arguments(term).columns().front();
  Column null_then_values(wanted.arguments.front()->type.with_nullable(true));
  null_then_values.push_null();
  if (!rows_.empty()) null_then_values.append(evaluate_arguments(term).column(0));
  return share(null_then_values.take(indices_));
}

ColumnPtr MatchTerms::aggregate(std::size_t term, std::span<const MatchRef> matches) {
  constexpr std::size_t most_rows_at_once = 16384;
  const MatchTerm& wanted = spec_.terms[term];
  Column results(wanted.aggregate->type);
  for (std::size_t next = 0; next < matches.size();) {
    rows_.clear();
    indices_.clear();
    for (; next < matches.size() && rows_.size() < most_rows_at_once; ++next) {
      const auto [begin, end] = matches[next].path.rows_of(wanted.variable);
      for (std::size_t row = begin; row < end; ++row) rows_.emplace_back(matches[next].partition->rows[row].packed);
      indices_.push_back(rows_.size());
    }
    results.append(aggregate_ranges(*wanted.aggregate, evaluate_arguments(term), indices_));
  }
  return share(std::move(results));
}

ColumnPtr MatchTerms::classify(std::span<const MatchRef> matches) const {
  Column names(DataType::string());
  for (const MatchRef& match : matches) names.push_string(spec_.pattern[match.path.variable()].name);
  return share(std::move(names));
}

ColumnBatch MatchTerms::evaluate_arguments(std::size_t term) {
  std::vector<ColumnPtr> columns(spec_.types.size());
  for (const std::size_t column : arguments_[term].columns) {
    Column values(spec_.types[column]);
    codec_.decode_field(rows_, column, values);
    columns[column] = share(std::move(values));
  }
  return arguments_[term].evaluator.evaluate({std::move(columns), rows_.size()});
}

MatchCondition::MatchCondition(const MatchSpec& spec, std::size_t variable, const EvaluationContext& context) {
  const ExprPtr& condition = spec.pattern[variable].condition;
  if (!condition) return;
  terms_ = used_columns(condition);
  over_terms_.emplace(Exprs(), condition, context);
  Exprs of_row(spec.terms.size());
  for (const std::size_t index : terms_) {
    const MatchTerm& term = spec.terms[index];
    if (term.kind != MatchTerm::Kind::last || term.offset > 0 || term.variable.value_or(variable) != variable) return;
    of_row[index] = term.arguments.front();
  }
  over_row_.emplace(Exprs(), substitute(condition, of_row), context);
}

void MatchCondition::begin_batch(const ColumnBatch& rows) {
  holds_by_row_.clear();
  if (!over_row_) return;
  try {
    const RowIndices selected = over_row_->select(rows);
    holds_by_row_.resize(rows.size());
    for (const std::uint32_t row : selected) holds_by_row_[row] = true;
  } catch (const DataError&) {
    // It failed on a row that may never be tried as this variable, so leave it to `test`.
    holds_by_row_.clear();
  }
}

void MatchCondition::test(std::span<const MatchRef> attempts, MatchTerms& terms, std::vector<bool>& holds) {
  holds.assign(attempts.size(), !over_terms_);
  if (!holds_by_row_.empty()) {
    for (std::size_t i = 0; i < attempts.size(); ++i) holds[i] = holds_by_row_[attempts[i].row];
  } else if (over_terms_ && !attempts.empty()) {
    for (const std::uint32_t i : over_terms_->select(terms.evaluate(attempts, terms_))) holds[i] = true;
  }
}

}  // namespace weir
