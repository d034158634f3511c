#pragma once

#include <algorithm>
#include <cstdint>

#include <weir/core/time.hpp>
#include <weir/table/data_type.hpp>
#include <weir/table/time_zone.hpp>

// The proleptic Gregorian calendar, and the parts of stored timestamps.

namespace weir {

inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t millis_per_day = seconds_per_day * 1'000;
inline constexpr std::int64_t nanos_per_second = 1'000'000'000;

struct CivilDate {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
};

constexpr int days_in_month(std::int64_t year, int month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return 30 + (month + month / 8) % 2;
}

constexpr bool is_valid(CivilDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

// These count in cycles of 400 years whose years begin in March, so that the leap day comes last.

constexpr std::int64_t days_from_civil(CivilDate date) {
  const std::int64_t year = date.year - (date.month <= 2 ? 1 : 0);
  const auto in_cycle = static_cast<std::uint32_t>(floor_mod(year, 400));
  const auto month = static_cast<std::uint32_t>(date.month + (date.month <= 2 ? 9 : -3));
  const std::uint32_t first = in_cycle * 365 + in_cycle / 4 - in_cycle / 100 + (153 * month + 2) / 5;
  return floor_div(year, 400) * 146'097 + first + date.day - 719'469;
}

constexpr CivilDate civil_from_days(std::int64_t days) {
  days += 719'468;
  const auto in_cycle = static_cast<std::uint32_t>(floor_mod(days, 146'097));
  const std::uint32_t year = (in_cycle - in_cycle / 1460 + in_cycle / 36'524 - in_cycle / 146'096) / 365;
  const std::uint32_t in_year = in_cycle - (year * 365 + year / 4 - year / 100);
  const std::uint32_t month = (5 * in_year + 2) / 153;
  return {floor_div(days, 146'097) * 400 + year + (month >= 10 ? 1 : 0),
          static_cast<int>(month >= 10 ? month - 9 : month + 3), static_cast<int>(in_year - (153 * month + 2) / 5 + 1)};
}

/// Keeps the day of the month, or the month's last if it is shorter.
constexpr std::int64_t add_months(std::int64_t days, std::int64_t months) {
  const CivilDate date = civil_from_days(days);
  const std::int64_t total = date.year * 12 + date.month - 1 + months;
  const std::int64_t year = floor_div(total, 12);
  const int month = static_cast<int>(floor_mod(total, 12)) + 1;
  return days_from_civil({year, month, std::min(date.day, days_in_month(year, month))});
}

/// 1 for Monday to 7 for Sunday.
constexpr int iso_weekday(std::int64_t days) { return static_cast<int>(floor_mod(days + 3, 7)) + 1; }

/// A timestamp of any precision: whole seconds since the epoch, and the nanoseconds after them.
struct Moment {
  std::int64_t seconds = 0;
  std::int64_t nanos = 0;

  [[nodiscard]] constexpr std::int64_t days() const { return floor_div(seconds, seconds_per_day); }
  [[nodiscard]] constexpr std::int64_t second_of_day() const { return floor_mod(seconds, seconds_per_day); }
  [[nodiscard]] constexpr std::int64_t millis() const { return seconds * 1'000 + nanos / 1'000'000; }
  static constexpr Moment of_millis(std::int64_t millis) {
    return {floor_div(millis, 1'000), floor_mod(millis, 1'000) * 1'000'000};
  }
  auto operator<=>(const Moment&) const = default;
};

/// Of the stored ticks of a TIMESTAMP[_LTZ] of that precision.
constexpr Moment moment_of(Int128 ticks, int precision) {
  const auto narrow = static_cast<std::int64_t>(ticks);
  if (precision <= 3) return Moment::of_millis(narrow);
  if (precision <= 6) return {floor_div(narrow, 1'000'000), floor_mod(narrow, 1'000'000) * 1'000};
  if (narrow == ticks) return {floor_div(narrow, nanos_per_second), floor_mod(narrow, nanos_per_second)};
  const auto nanos = floor_mod(static_cast<std::int64_t>(ticks % nanos_per_second), nanos_per_second);
  return {static_cast<std::int64_t>((ticks - nanos) / nanos_per_second), nanos};
}

/// The inverse, which drops the digits beyond `precision`.
constexpr Int128 ticks_of(Moment moment, int precision) {
  auto nanos = static_cast<std::uint32_t>(moment.nanos);
  if (precision % 3 != 0 || precision == 0) {
    std::uint32_t unit = 1;
    for (int digit = precision; digit < 9; ++digit) unit *= 10;
    nanos -= nanos % unit;
  }
  if (precision <= 3) return Int128{moment.seconds} * 1'000 + nanos / 1'000'000;
  if (precision <= 6) return Int128{moment.seconds} * 1'000'000 + nanos / 1'000;
  return Int128{moment.seconds} * nanos_per_second + nanos;
}

/// What the clock of `zone` shows for a stored DATE, TIME, TIMESTAMP or TIMESTAMP_LTZ. A TIME is on 1970-01-01.
inline Moment wall_clock(Int128 stored, const DataType& type, const TimeZone& zone) {
  if (type.is(TypeKind::date)) return {static_cast<std::int64_t>(stored) * seconds_per_day, 0};
  Moment moment = moment_of(stored, type.is(TypeKind::time) ? 3 : type.precision());
  if (type.is(TypeKind::timestamp_ltz)) moment.seconds += zone.offset_at(moment.seconds);
  return moment;
}

/// The inverse, which drops what `type` has no room for.
inline Int128 from_wall_clock(Moment moment, const DataType& type, const TimeZone& zone) {
  if (type.is(TypeKind::date)) return moment.days();
  if (type.is(TypeKind::time)) return ticks_of({moment.second_of_day(), moment.nanos}, std::min(type.precision(), 3));
  if (type.is(TypeKind::timestamp_ltz)) moment.seconds -= zone.offset_of_local(moment.seconds);
  return ticks_of(moment, type.precision());
}

}  // namespace weir
