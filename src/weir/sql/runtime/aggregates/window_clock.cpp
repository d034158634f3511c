#include <algorithm>
#include <cstdint>

#include <weir/core/errors.hpp>
#include <weir/sql/runtime/aggregates/window_clock.hpp>

namespace weir {
namespace {

/// More than any zone's offset, and than any change of it.
constexpr Timestamp zone_reach = Duration(std::chrono::hours(25)).count();

/// The least time in (low, high] that has `passed`, given that `high` has.
Timestamp first_time_that(Timestamp low, Timestamp high, const auto& passed) {
  while (high - low > 1) {
    const Timestamp middle = low + (high - low) / 2;
    (passed(middle) ? high : low) = middle;
  }
  return high;
}

bool at_either_end_of_time(Timestamp time) { return time < min_timestamp / 2 || time > max_timestamp / 2; }

}  // namespace

WindowClock::WindowClock(const std::string& time_zone)
    : zoned_(!time_zone.empty()), zone_(zoned_ ? TimeZone::named(time_zone) : TimeZone()) {}

void WindowClock::to_local(std::span<Timestamp> instants) const {
  if (!zoned_) return;
  for (Timestamp& time : instants) time = zone_.to_local(time);
}

Timestamp WindowClock::closed_until(Timestamp watermark) const {
  if (!zoned_ || at_either_end_of_time(watermark)) return saturating_add(watermark, 1);
  const auto offset_at = [this](Timestamp instant) { return zone_.to_local(instant) - instant; };
  const Timestamp next = watermark + 1;
  const Timestamp offset = offset_at(next);
  if (offset_at(next + zone_reach) >= offset) return next + offset;
  const Timestamp change =
      first_time_that(next, next + zone_reach, [&](Timestamp at) { return offset_at(at) < offset; });
  return std::min(next + offset, zone_.to_local(change));
}

Timestamp WindowClock::closing_time(Timestamp window_end) const {
  if (!zoned_ || at_either_end_of_time(window_end)) return saturating_add(window_end, -1);
  const auto closes = [&](Timestamp watermark) { return closed_until(watermark) >= window_end; };
  const Timestamp likely = zone_.to_instant(window_end) - 1;
  if (zone_.is_fixed() || (closes(likely) && !closes(likely - 1))) return likely;
  return first_time_that(window_end - zone_reach, window_end + zone_reach, closes);
}

std::vector<DataType> WindowClock::column_types() const {
  const DataType local = DataType::timestamp(3).not_null();
  return {local, local, zoned_ ? DataType::timestamp_ltz(3).not_null() : local};
}

BatchPtr WindowClock::with_windows(const ColumnBatch& rows, std::span<const Timestamp> starts,
                                   std::span<const Timestamp> ends) const {
  const std::vector<DataType> types = column_types();
  Column start(types[0], starts.size());
  Column end(types[1], ends.size());
  Column time(types[2], ends.size());
  std::copy(starts.begin(), starts.end(), start.mutable_values<std::int64_t>().begin());
  std::copy(ends.begin(), ends.end(), end.mutable_values<std::int64_t>().begin());
  const auto times = time.mutable_values<std::int64_t>();
  for (std::size_t row = 0; row < ends.size(); ++row) {
    if (!zoned_) {
      times[row] = ends[row] - 1;
    } else {
      times[row] = row > 0 && ends[row] == ends[row - 1] ? times[row - 1] : closing_time(ends[row]);
    }
  }
  std::vector<ColumnPtr> columns = rows.columns();
  for (Column* added : {&start, &end, &time}) columns.push_back(share(std::move(*added)));
  return std::make_unique<ColumnBatch>(std::move(columns), rows.size(), rows.kinds());
}

void read_milliseconds(const Column& times, std::vector<Timestamp>& out) {
  const std::int64_t ticks = times.type().ticks_per_second() / 1000;
  if (ticks == 1) {
    const auto values = times.values<std::int64_t>();
    return out.assign(values.begin(), values.end());
  }
  out.resize(times.size());
  for (std::size_t row = 0; row < out.size(); ++row) {
    const auto value = times.at(row).as<Int128>();
    out[row] = static_cast<Timestamp>(value / ticks - (value % ticks < 0 ? 1 : 0));
  }
}

void require_event_times(const Column& times) {
  const auto validity = times.validity();
  if (std::all_of(validity.begin(), validity.end(), [](std::uint64_t bits) { return ~bits == 0; })) return;
  throw DataError("a row's event time is null. Filter such rows out, or give them a time with COALESCE.");
}

}  // namespace weir
