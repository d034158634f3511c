#pragma once

#include <weir/sql/runtime/ranking/rank.hpp>

namespace weir {

/// Keeps the one best row of each partition of an append-only input: a Top-1, or deduplication that keeps the last.
struct KeepBestSpec {
  TopNSpec top;
  bool later_wins_ties = false;
  /// If set, a row that equals the kept one in these columns causes no -U and +U.
  std::optional<std::vector<std::size_t>> compared;
};

[[nodiscard]] OperatorFactory make_keep_best(KeepBestSpec spec);

}  // namespace weir
