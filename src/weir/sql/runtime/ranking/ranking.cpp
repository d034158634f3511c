#include <algorithm>
#include <limits>

#include <weir/sql/runtime/ranking/ranking.hpp>

namespace weir {

Ranking::Ranking(const RankSpec& spec, bool emit_update_before)
    : function_(spec.function),
      first_(std::max<std::int64_t>(spec.first, 1)),
      last_(std::clamp<std::int64_t>(spec.last, 0, std::numeric_limits<std::int64_t>::max() - 2)),
      emit_rank_(spec.emit_rank),
      by_place_(spec.emit_rank || first_ > 1),
      emit_update_before_(emit_update_before) {}

Ranking::Group Ranking::following(const RankedRows& rows, Group group) const {
  const std::size_t begin = group.end;
  const auto rank = function_ == RankFunction::dense_rank ? group.rank + 1 : static_cast<std::int64_t>(begin) + 1;
  if (begin >= rows.size()) return {begin, begin, rank};
  return {begin, function_ == RankFunction::row_number ? begin + 1 : rows.upper_bound(rows[begin].sort_key()), rank};
}

Ranking::Group Ranking::next_group(const RankedRows& rows, Group group) const {
  group = following(rows, group);
  if (group.rank > last_) group.end = group.begin;
  return group;
}

Ranking::Group Ranking::group_at(const RankedRows& rows, std::size_t position) const {
  if (function_ == RankFunction::rank) {
    return following(rows, {0, position < rows.size() ? rows.lower_bound(rows[position].sort_key()) : position, 0});
  }
  Group group = following(rows, {});
  while (group.begin < group.end && group.end <= position && group.rank <= last_ + 1) group = following(rows, group);
  return group;
}

bool Ranking::excludes(const RankedRows& rows, std::string_view sort_key) const {
  const auto last = static_cast<std::size_t>(last_);
  if (last == 0 || rows.size() < last) return last == 0;
  if (function_ == RankFunction::row_number) return sort_key >= rows[last - 1].sort_key();
  if (sort_key <= rows[rows.size() - 1].sort_key()) return false;
  return group_at(rows, rows.size()).rank > last_;
}

void Ranking::trim(RankedRows& rows) const {
  const auto last = static_cast<std::size_t>(last_);
  if (rows.size() <= last) return;
  if (function_ == RankFunction::row_number || last == 0) return rows.truncate(last);
  if (function_ == RankFunction::rank) return rows.truncate(rows.upper_bound(rows[last - 1].sort_key()));
  Group group = next_group(rows, {});
  while (group.begin < group.end) group = next_group(rows, group);
  rows.truncate(group.begin);
}

void Ranking::report_update(std::string_view before, std::int64_t old_rank, std::string_view after,
                            std::int64_t new_rank, RowOutput& out) const {
  if (emit_update_before_) out.add(RowKind::update_before, before, old_rank);
  out.add(RowKind::update_after, after, new_rank);
}

void Ranking::report_shift(const RankedRows& rows, Group from, std::int64_t by, RowOutput& out) const {
  for (Group group = from; group.begin < group.end && group.rank <= last_ + 1; group = following(rows, group)) {
    const bool was_in = in_range(group.rank);
    const bool is_in = in_range(group.rank + by);
    if (was_in == is_in && !(is_in && emit_rank_)) continue;
    for (std::size_t position = group.begin; position < group.end; ++position) {
      if (was_in) out.add(RowKind::remove, rows[position].packed(), group.rank);
      if (is_in) out.add(RowKind::insert, rows[position].packed(), group.rank + by);
    }
  }
}

void Ranking::report_insert(const RankedRows& rows, std::size_t position, std::string_view sort_key,
                            std::string_view packed, RowOutput& out) const {
  if (function_ != RankFunction::row_number) {
    const bool has_peers = position > 0 && rows[position - 1].sort_key() == sort_key;
    const Group group = group_at(rows, has_peers ? position - 1 : position);
    if (group.rank > last_) return;
    if (!has_peers || function_ == RankFunction::rank) {
      report_shift(rows, has_peers ? following(rows, group) : group, 1, out);
    }
    if (in_range(group.rank)) out.add(RowKind::insert, packed, group.rank);
    return;
  }
  const auto size = static_cast<std::int64_t>(rows.size());
  const auto rank = static_cast<std::int64_t>(position) + 1;
  if (rank > last_) return;
  if (!by_place_) {
    if (size >= last_) out.add(RowKind::remove, rows[last_ - 1].packed());
    return out.add(RowKind::insert, packed);
  }
  for (std::int64_t place = std::max(rank, first_); place <= std::min(size + 1, last_); ++place) {
    const std::string_view successor = place == rank ? packed : rows[place - 2].packed();
    if (place > size) return out.add(RowKind::insert, successor, place);
    report_update(rows[place - 1].packed(), place, successor, place, out);
  }
}

void Ranking::report_move(const RankedRows& rows, std::size_t from, std::size_t to, std::string_view packed,
                          RowOutput& out) const {
  const auto old_rank = static_cast<std::int64_t>(from) + 1;
  const auto new_rank = static_cast<std::int64_t>(to) + 1;
  if (!by_place_) return report_update(rows[from].packed(), old_rank, packed, new_rank, out);
  const std::int64_t top = std::max(new_rank, first_);
  for (std::int64_t place = top; place <= old_rank; ++place) {
    // The old row goes before the new one comes, for consumers that key rows by their content.
    if (emit_update_before_ && place < old_rank) out.add(RowKind::update_before, rows[place - 1].packed(), place);
    if (emit_update_before_ && place == top) out.add(RowKind::update_before, rows[from].packed(), old_rank);
    out.add(RowKind::update_after, place == new_rank ? packed : rows[place - 2].packed(), place);
  }
}

void Ranking::report_erase(const RankedRows& rows, std::size_t position, RowOutput& out) const {
  if (function_ != RankFunction::row_number) {
    const Group group = group_at(rows, position);
    if (group.rank > last_) return;
    if (in_range(group.rank)) out.add(RowKind::remove, rows[position].packed(), group.rank);
    if (group.end - group.begin == 1 || function_ == RankFunction::rank) {
      report_shift(rows, following(rows, group), -1, out);
    }
    return;
  }
  const auto size = static_cast<std::int64_t>(rows.size());
  const auto rank = static_cast<std::int64_t>(position) + 1;
  if (rank > last_) return;
  if (!by_place_) {
    out.add(RowKind::remove, rows[position].packed());
    if (size > last_) out.add(RowKind::insert, rows[last_].packed());
    return;
  }
  for (std::int64_t place = std::max(rank, first_); place <= std::min(size, last_); ++place) {
    if (place == size) return out.add(RowKind::remove, rows[place - 1].packed(), place);
    report_update(rows[place - 1].packed(), place, rows[place].packed(), place, out);
  }
}

}  // namespace weir
