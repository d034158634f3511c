#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/operators/operator.hpp>
#include <weir/table/row_codec.hpp>

namespace weir {

enum class RankFunction : std::uint8_t { row_number, rank, dense_rank };

/// Keeps the rows of each partition whose rank lies from `first` to `last`. Rows that tie rank in order of arrival.
/// The input must be hashed by `partition`, or be in one subtask if that is empty.
/// Output: the input's columns, then the rank as a BIGINT if `emit_rank`.
struct RankSpec {
  std::vector<DataType> types;
  std::vector<std::size_t> partition;
  std::vector<SortField> order;
  RankFunction function = RankFunction::row_number;
  std::int64_t first = 1;
  std::int64_t last = 1;
  bool emit_rank = false;
};

/// Top-N; also ORDER BY with LIMIT, and LIMIT over an updating input (no `order`). Gives Flink's changelog.
struct TopNSpec {
  RankSpec rank;
  bool append_only = true;  ///< Of the input. Otherwise it is a full changelog, with -U rows.
  /// The unique key of an input that deletes nothing, and whose updates keep a row in its partition and never move it
  /// back in the order, as with a COUNT in descending order. It is for ROW_NUMBER, and needs no -U rows.
  /// Rows after the last place are then not kept, and each update searches those that are.
  std::optional<std::vector<std::size_t>> improving_key;
  bool emit_update_before = true;
  bool final_only = false;  ///< Batch mode: only inserts, when the input ends, each partition in order.
  std::optional<Duration> state_ttl;
};

[[nodiscard]] OperatorFactory make_top_n(TopNSpec spec);

/// Top-N of each window of an append-only input; only inserts, when the window closes. Window deduplication is a
/// Top-1 by the time column. `partition` leaves out `window_end`, and holds `window_start` if windows with one end can
/// differ in it.
struct WindowTopNSpec {
  RankSpec rank;
  std::size_t window_end = 0;
  std::string time_zone;         ///< As in `WindowSpec`.
  bool later_wins_ties = false;  ///< For deduplication that keeps the last row.
};

[[nodiscard]] OperatorFactory make_window_top_n(WindowTopNSpec spec);

/// Keeps the first or the last row of each key of an append-only input, which must be hashed by `key`. The output has
/// the input's columns. Keeping the first only inserts (in event time, once the watermark has passed the row);
/// keeping the last gives +I, -U and +U.
struct DeduplicateSpec {
  std::vector<DataType> types;
  std::vector<std::size_t> key;
  std::optional<std::size_t> time_column;  ///< Event time; without it, the order of arrival.
  bool keep_last = false;
  std::optional<std::vector<std::size_t>> compared;  ///< As in `KeepBestSpec`.
  bool emit_update_before = true;
  std::optional<Duration> state_ttl;
};

[[nodiscard]] OperatorFactory make_deduplicate(DeduplicateSpec spec);

}  // namespace weir
