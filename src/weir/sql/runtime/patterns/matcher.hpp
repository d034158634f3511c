#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <weir/sql/runtime/patterns/match_evaluator.hpp>

namespace weir {

inline constexpr std::size_t max_partial_matches = 100'000;

/// Runs a pattern by Flink's rules. Every row may start a match; a greedy variable gives up no row that satisfies it;
/// of the matches with one start, the first to end is taken; and matches leave in order of their starts.
///
/// It advances many partitions by one row each, so that conditions are evaluated over columns.
class Matcher {
 public:
  struct Arrival {
    MatchPartition* partition;
    std::uint32_t row;
    Timestamp time;
    std::string_view packed;
  };

  Matcher(const MatchSpec& spec, const EvaluationContext& context);

  /// The batch that the arrivals' rows are in.
  void begin_batch(const ColumnBatch& rows);
  /// At most one arrival for each partition. Adds the matches that can leave.
  void advance(std::span<const Arrival> arrivals, std::vector<MatchRef>& found);
  /// Gives up the partial matches that WITHIN rules out at `now`, and adds the matches that waited for them.
  void time_out(MatchPartition& partition, Timestamp now, std::uint32_t row, std::vector<MatchRef>& found) const;
  [[nodiscard]] Timestamp next_time_out(const MatchPartition& partition) const;
  [[nodiscard]] MatchTerms& terms() { return terms_; }

  /// Frees rows that no match reads. Matches that have left are then invalid.
  static void trim(MatchPartition& partition);

 private:
  void attempt(MatchRef match);
  void try_variable(std::size_t variable);
  void accept(const MatchRef& match) const;
  void release(MatchPartition& partition, std::uint32_t row, std::vector<MatchRef>& found) const;
  [[nodiscard]] bool prefers(const MatchPath& path, const MatchPath& rival) const;
  [[nodiscard]] std::size_t resume_at(const MatchPath& match) const;

  const MatchSpec& spec_;
  MatchTerms terms_;
  std::vector<MatchCondition> conditions_;
  std::size_t first_ending_variable_;            ///< From here on, a variable with enough rows ends the match.
  std::vector<std::vector<MatchRef>> attempts_;  ///< For each variable: paths that end in the new row as that variable.
  std::vector<bool> holds_;
};

/// Whether a variable takes every row that it can, and keeps the next variable from taking such a row.
[[nodiscard]] bool is_greedy(const PatternVariable& variable);

}  // namespace weir
