#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <weir/sql/planner/conditions.hpp>
#include <weir/sql/planner/traits.hpp>

// Which operator runs a node, where that depends on its inputs' traits.
namespace weir::planner {

enum class JoinAlgorithm : std::uint8_t { regular, interval, window, temporal };

struct JoinKey {
  std::size_t left = 0;
  std::size_t right = 0;  ///< In the right input.
  JoinEquality::Nulls nulls = JoinEquality::Nulls::never_match;
};

struct JoinStrategy {
  JoinAlgorithm algorithm = JoinAlgorithm::regular;
  /// Only the last may match every NULL.
  std::vector<JoinKey> keys;
  /// The conjuncts that neither the keys nor the times stand for.
  Exprs rest;
  /// In each input: an interval join's time, or a window join's window_end.
  std::size_t left_time = 0;
  std::size_t right_time = 0;
  /// Of an interval join: the left time less the right one, in milliseconds.
  Bounds bounds;
  /// Of a regular inner join whose bounds are between an event time and the window_end of this input, a window
  /// aggregate. No row of it can come behind the watermark, so the other input's rows need not be kept for ever.
  std::optional<int> punctual_input;
};

[[nodiscard]] JoinStrategy choose_join(const PlanNode& node, TraitCache& traits);

enum class RankAlgorithm : std::uint8_t { top_n, window_top_n, deduplicate };

[[nodiscard]] RankAlgorithm choose_rank(const logical::Rank& rank, const Traits& input, const Context& context);

/// Whether the aggregate groups by a window that its input's rows already have, and so can wait for it to close.
[[nodiscard]] bool groups_by_window(const logical::Aggregate& aggregate, const Traits& input, const Context& context);

/// Whether a streaming OVER is a running total by a plain column, whose earlier results a row can change.
[[nodiscard]] bool revises_results(const logical::Over& over, const Traits& input, const Context& context);

/// ORDER BY with LIMIT is a Top-N, and so is a LIMIT of rows that may be taken back.
[[nodiscard]] bool is_top_n(const logical::Sort& sort, const Traits& input);
[[nodiscard]] logical::Rank as_rank(const logical::Sort& sort);

/// Whether two inputs' windows lie alike, so that they close together.
[[nodiscard]] bool same_windows(const WindowSpec& left, WindowSpec right);

/// The window, with how its time advances and on which clock, for a node that assigns one to its input's rows.
/// Throws ConfigError if the time column cannot drive a window.
[[nodiscard]] WindowSpec resolve_window(WindowSpec window, const PlanNode& node, TraitCache& traits);

/// The advice that ends each refusal for want of a time attribute.
inline constexpr const char* time_attribute_advice =
    "A time attribute is a column with a WATERMARK, or one computed as PROCTIME(); expressions, regular joins and "
    "aggregates turn it into a plain timestamp. For bounded input, SET 'execution.runtime-mode' = 'batch' also works.";

/// `TopNSpec::improving_key` for a Rank or a Sort, if its input is an aggregate whose rows can only move up.
[[nodiscard]] std::optional<Columns> find_improving_key(const PlanNode& node, TraitCache& traits);

}  // namespace weir::planner
