#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <weir/sql/functions/evaluator.hpp>
#include <weir/sql/runtime/patterns/match.hpp>
#include <weir/sql/runtime/patterns/match_state.hpp>

namespace weir {

/// Computes the terms of DEFINE and MEASURES for many matches at once. A term's arguments are evaluated only over the
/// rows that it reads.
class MatchTerms {
 public:
  MatchTerms(const MatchSpec& spec, const EvaluationContext& context);

  /// A row for each match and a place for each term, of which only the `wanted` are filled.
  [[nodiscard]] ColumnBatch evaluate(std::span<const MatchRef> matches, std::span<const std::size_t> wanted);

 private:
  struct Arguments {
    std::vector<std::size_t> columns;
    Evaluator evaluator;
  };

  [[nodiscard]] ColumnPtr navigate(std::size_t term, std::span<const MatchRef> matches);
  [[nodiscard]] ColumnPtr aggregate(std::size_t term, std::span<const MatchRef> matches);
  [[nodiscard]] ColumnPtr classify(std::span<const MatchRef> matches) const;
  /// Over `rows_`.
  [[nodiscard]] ColumnBatch evaluate_arguments(std::size_t term);

  const MatchSpec& spec_;
  RowCodec codec_;
  std::vector<Arguments> arguments_;
  std::vector<std::string_view> rows_;
  std::vector<std::uint32_t> indices_;
};

/// One variable's DEFINE.
class MatchCondition {
 public:
  MatchCondition(const MatchSpec& spec, std::size_t variable, const EvaluationContext& context);

  /// A condition that reads only the row being tried is evaluated here, once for each row.
  void begin_batch(const ColumnBatch& rows);
  /// Replaces `holds` with the answer for each attempt, whose last row is the one being tried.
  void test(std::span<const MatchRef> attempts, MatchTerms& terms, std::vector<bool>& holds);

 private:
  std::vector<std::size_t> terms_;
  std::optional<Evaluator> over_terms_;
  std::optional<Evaluator> over_row_;
  std::vector<bool> holds_by_row_;  ///< Empty if not known.
};

}  // namespace weir
