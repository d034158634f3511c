#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/runtime/aggregates/functions/kept_value.hpp>
#include <weir/sql/runtime/aggregates/sorted_partitions.hpp>
#include <weir/table/decimal.hpp>

namespace weir {
namespace {

using BoundKind = FrameBound::Kind;
/// `&RowRange::begin` or `&RowRange::end`.
using FrameSide = std::uint32_t RowRange::*;

bool has_offset(const FrameBound& bound) {
  return bound.kind == BoundKind::preceding || bound.kind == BoundKind::following;
}

std::int64_t signed_offset(const FrameBound& bound) {
  return bound.kind == BoundKind::preceding ? -bound.offset : bound.kind == BoundKind::following ? bound.offset : 0;
}

/// A RANGE bound's offset in the stored units of the key, rounded into the frame.
Int128 exact_distance(const FrameBound& bound, const DataType& key, bool is_start) {
  constexpr Int128 farthest = powers_of_ten[37] * 5;
  Int128 units = signed_offset(bound);
  Int128 divisor = 1;
  if (key.is_timestamp()) {
    units *= key.ticks_per_second() / 1000;
  } else if (key.is(TypeKind::date)) {
    divisor = Duration(std::chrono::days(1)).count();
  } else if (key.scale() < bound.scale) {
    divisor = powers_of_ten[bound.scale - key.scale()];
  } else {
    units = std::clamp(rescale(units, key.scale() - bound.scale).value_or(units < 0 ? -farthest : farthest), -farthest,
                       farthest);
  }
  const Int128 rest = units % divisor;
  return units / divisor + (is_start && rest > 0 ? 1 : 0) - (!is_start && rest < 0 ? 1 : 0);
}

/// One side of RANGE frames with an offset. `T` is double, or Int128 for all that is exact.
template <class T>
void find_by_distance(const SortedPartitions& input, const Column& key, bool descending, T distance, FrameSide side,
                      std::span<RowRange> frames) {
  const auto before = [descending](T left, T right) {
    return descending ? StoredLess{}(right, left) : StoredLess{}(left, right);
  };
  for (const RowRange partition : input.partitions) {
    RowRange known = partition;
    if (key.is_null(known.begin)) known.begin = input.peers[known.begin].end;
    if (known.size() > 0 && key.is_null(known.end - 1)) known.end = input.peers[known.end - 1].begin;
    std::uint32_t edge = known.begin;
    for (std::uint32_t row = partition.begin; row < partition.end; ++row) {
      if (key.is_null(row)) {
        frames[row].*side = input.peers[row].*side;
        continue;
      }
      const T limit = key.at(row).as<T>() + (descending ? -distance : distance);
      const auto is_passed = [&](T value) {
        return side == &RowRange::begin ? before(value, limit) : !before(limit, value);
      };
      while (edge < known.end && is_passed(key.at(edge).as<T>())) ++edge;
      frames[row].*side = edge;
    }
  }
}

void find_side(const SortedPartitions& input, const OverFrame& frame, const BatchOverSpec& spec, FrameSide side,
               std::span<RowRange> frames) {
  const bool is_start = side == &RowRange::begin;
  const FrameBound& bound = is_start ? frame.start : frame.end;
  if (!frame.rows && has_offset(bound)) {
    const Column& key = input.rows.column(spec.order_keys[0]);
    if (key.type().is_floating()) {
      const double distance = decimal_to_double(signed_offset(bound), bound.scale);
      return find_by_distance(input, key, spec.descending, distance, side, frames);
    }
    return find_by_distance(input, key, spec.descending, exact_distance(bound, key.type(), is_start), side, frames);
  }
  const Int128 offset = Int128{signed_offset(bound)} + (is_start ? 0 : 1);
  for (const RowRange partition : input.partitions) {
    for (std::uint32_t row = partition.begin; row < partition.end; ++row) {
      if (bound.kind == BoundKind::unbounded_preceding || bound.kind == BoundKind::unbounded_following) {
        frames[row].*side = bound.kind == BoundKind::unbounded_preceding ? partition.begin : partition.end;
      } else if (frame.rows) {
        frames[row].*side =
            static_cast<std::uint32_t>(std::clamp<Int128>(row + offset, partition.begin, partition.end));
      } else {
        frames[row].*side = input.peers[row].*side;
      }
    }
  }
}

/// A column of `value(row, partition)`.
Column for_each_row(const SortedPartitions& input, const DataType& type, const auto& value) {
  Column column(type);
  column.reserve(input.rows.size());
  for (const RowRange partition : input.partitions) {
    for (std::uint32_t row = partition.begin; row < partition.end; ++row) column.push_value(value(row, partition));
  }
  return column;
}

/// The earlier tiles are the larger by one.
std::int64_t tile_of(std::int64_t position, std::int64_t rows, std::int64_t tiles) {
  if (tiles <= 0) throw DataError(fmt::format("NTILE needs a positive number of parts, but got {}.", tiles));
  const std::int64_t size = rows / tiles;
  const std::int64_t in_larger = rows % tiles * (size + 1);
  return 1 + (position < in_larger ? position / (size + 1) : rows % tiles + (position - in_larger) / size);
}

Column find_neighbours(const SortedPartitions& input, const AggregateCall& call) {
  const auto argument = [&](std::size_t index, std::uint32_t row, ValueView otherwise) {
    return index < call.arguments.size() ? input.rows.column(call.arguments[index]).at(row) : otherwise;
  };
  const Column& values = input.rows.column(call.arguments[0]);
  std::vector<std::uint32_t> candidates(input.rows.size());
  std::iota(candidates.begin(), candidates.end(), 0);
  if (call.nulls == NullTreatment::ignore)
    std::erase_if(candidates, [&](std::uint32_t row) { return values.is_null(row); });
  const int direction = call.name == "LEAD" ? 1 : -1;
  std::size_t earlier = 0;  // How many candidates come before the row.
  return for_each_row(input, call.type, [&](std::uint32_t row, RowRange partition) {
    const bool is_candidate = earlier < candidates.size() && candidates[earlier] == row;
    const Int128 offset = argument(1, row, std::int64_t{1}).as<Int128>() * direction;
    const Int128 position = Int128{earlier} + offset - (offset > 0 && !is_candidate ? 1 : 0);
    if (is_candidate) ++earlier;
    if (offset == 0) return values.at(row);
    if (position < 0 || position >= Int128{candidates.size()}) return argument(2, row, {});
    const std::uint32_t other = candidates[static_cast<std::size_t>(position)];
    return other >= partition.begin && other < partition.end ? values.at(other) : argument(2, row, {});
  });
}

}  // namespace

std::vector<RowRange> find_frames(const SortedPartitions& input, const OverFrame& frame, const BatchOverSpec& spec) {
  std::vector<RowRange> frames(input.rows.size());
  find_side(input, frame, spec, &RowRange::begin, frames);
  find_side(input, frame, spec, &RowRange::end, frames);
  for (RowRange& rows : frames) rows.end = std::max(rows.begin, rows.end);
  return frames;
}

void check_frame(const OverFrame& frame, const BatchOverSpec& spec) {
  if (frame.rows || !(has_offset(frame.start) || has_offset(frame.end))) return;
  if (spec.order_keys.size() == 1) {
    const DataType& key = spec.input[spec.order_keys[0]];
    if (key.is_numeric() || key.is_datetime()) return;
  }
  throw ConfigError("a RANGE frame with an offset needs ORDER BY one number, date or time. Use ROWS for other orders.");
}

Column evaluate_window_function(const SortedPartitions& input, const AggregateCall& call) {
  const auto column_of = [&](const auto& value) { return for_each_row(input, call.type, value); };
  const auto& peers = input.peers;
  if (call.name == "ROW_NUMBER") {
    return column_of([](std::uint32_t row, RowRange all) { return std::int64_t{row - all.begin + 1}; });
  }
  if (call.name == "RANK") {
    return column_of([&](std::uint32_t row, RowRange all) { return std::int64_t{peers[row].begin - all.begin + 1}; });
  }
  if (call.name == "DENSE_RANK") {
    std::int64_t rank = 0;
    return column_of([&](std::uint32_t row, RowRange all) {
      return rank = row == all.begin ? 1 : rank + (peers[row].begin == row ? 1 : 0);
    });
  }
  if (call.name == "PERCENT_RANK") {
    return column_of([&](std::uint32_t row, RowRange all) {
      return static_cast<double>(peers[row].begin - all.begin) / std::max(all.size() - 1, 1U);
    });
  }
  if (call.name == "CUME_DIST") {
    return column_of(
        [&](std::uint32_t row, RowRange all) { return static_cast<double>(peers[row].end - all.begin) / all.size(); });
  }
  if (call.name == "NTILE") {
    const auto tiles = input.rows.column(call.arguments[0]).values<std::int64_t>();
    return column_of([&](std::uint32_t row, RowRange all) { return tile_of(row - all.begin, all.size(), tiles[row]); });
  }
  return find_neighbours(input, call);
}

}  // namespace weir
