#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <weir/sql/runtime/ranking/rank.hpp>
#include <weir/sql/runtime/ranking/ranked_rows.hpp>
#include <weir/sql/runtime/rows/row_output.hpp>

namespace weir {

/// The rules of a rank function and a range of ranks: which rows of a partition are in the result, and what changes in
/// it when a row comes or goes.
class Ranking {
 public:
  /// A set of peers, or for ROW_NUMBER a single row.
  struct Group {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::int64_t rank = 0;
  };

  Ranking(const RankSpec& spec, bool emit_update_before);

  /// Whether a new row would rank after the last place, and so never count if no row is retracted.
  [[nodiscard]] bool excludes(const RankedRows& rows, std::string_view sort_key) const;
  /// Erases the rows after the last place.
  void trim(RankedRows& rows) const;
  /// The group after `group`, or the first after an empty one. It is empty past the last place or row.
  [[nodiscard]] Group next_group(const RankedRows& rows, Group group) const;
  [[nodiscard]] bool in_range(std::int64_t rank) const { return rank >= first_ && rank <= last_; }

  /// These report the change, before it is made, for a row at `position`.
  void report_insert(const RankedRows& rows, std::size_t position, std::string_view sort_key, std::string_view packed,
                     RowOutput& out) const;
  void report_erase(const RankedRows& rows, std::size_t position, RowOutput& out) const;
  /// For ROW_NUMBER: the row at `from` is replaced by one at `to`, which is not after it.
  void report_move(const RankedRows& rows, std::size_t from, std::size_t to, std::string_view packed,
                   RowOutput& out) const;

 private:
  void report_update(std::string_view before, std::int64_t old_rank, std::string_view after, std::int64_t new_rank,
                     RowOutput& out) const;
  void report_shift(const RankedRows& rows, Group from, std::int64_t by, RowOutput& out) const;
  /// The first group that is not before `position`, or an empty one if that lies two or more past the last place.
  [[nodiscard]] Group group_at(const RankedRows& rows, std::size_t position) const;
  [[nodiscard]] Group following(const RankedRows& rows, Group group) const;

  RankFunction function_;
  std::int64_t first_;
  std::int64_t last_;
  bool emit_rank_;
  bool by_place_;  ///< Each place whose row changes is updated. Otherwise rows only enter and leave.
  bool emit_update_before_;
};

}  // namespace weir
