#include <array>
#include <chrono>
#include <optional>
#include <utility>

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/time.hpp>
#include <weir/table/text.hpp>
#include <weir/table/time_zone.hpp>

namespace weir {

struct TimeZone::Rules {
  std::string name;
  cctz::time_zone zone;
};

namespace {

cctz::time_point<cctz::seconds> zone_time_point(std::int64_t seconds) {
  return cctz::time_point<cctz::seconds>(cctz::seconds(seconds));
}

std::int64_t offset_of_instant(cctz::time_zone zone, std::int64_t instant) {
  return zone.lookup(zone_time_point(instant)).offset;
}

std::int64_t offset_of_wall_clock(cctz::time_zone zone, std::int64_t local) {
  return local - zone.lookup(cctz::civil_second() + local).pre.time_since_epoch().count();
}

/// Remembers recent days on which the offset does not change, since rows mostly share theirs.
template <auto offset_of>
std::int64_t offset_by_day(cctz::time_zone zone, std::int64_t seconds) {
  struct Day {
    cctz::time_zone zone;
    std::int64_t number = min_timestamp;
    std::int64_t offset = 0;
  };
  thread_local std::array<Day, 64> recent;
  const std::int64_t number = floor_div(seconds, seconds_per_day);
  Day& day = recent[floor_mod(number, recent.size())];
  if (day.number == number && day.zone == zone) return day.offset;
  const std::int64_t offset = offset_of(zone, number * seconds_per_day);
  if (offset != offset_of(zone, (number + 1) * seconds_per_day)) return offset_of(zone, seconds);
  day = {zone, number, offset};
  return offset;
}

std::optional<cctz::time_zone> load_zone(std::string_view name) {
  if (name == "default") return cctz::local_time_zone();
  constexpr std::pair<std::string_view, std::string_view> java_short_names[] = {
      {"PST", "America/Los_Angeles"}, {"CST", "America/Chicago"}, {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},   {"ECT", "Europe/Paris"},    {"IST", "Asia/Kolkata"},
      {"CTT", "Asia/Shanghai"},       {"JST", "Asia/Tokyo"},      {"AET", "Australia/Sydney"}};
  for (const auto& [short_name, full_name] : java_short_names) {
    if (name == short_name) name = full_name;
  }
  const bool prefixed = name.starts_with("GMT") || name.starts_with("UTC");
  const std::string_view offset = name.substr(prefixed ? 3 : 0);
  if (prefixed && offset.empty()) return cctz::utc_time_zone();
  if (const auto seconds = parse_zone_offset(offset)) return cctz::fixed_time_zone(cctz::seconds(*seconds));
  // Names come from data too, and the library would take a path for a file to read.
  const bool plain = !name.empty() && name[0] != '/' && name.find_first_of(std::string_view(".:\0", 3)) == name.npos;
  cctz::time_zone zone;
  if (plain && cctz::load_time_zone(std::string(name), &zone)) return zone;
  return std::nullopt;
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  const auto zone = load_zone(name);
  if (!zone) return std::nullopt;
  TimeZone result;
  result.rules_ = std::make_shared<Rules>(Rules{std::string(name), *zone});
  cctz::time_zone::civil_transition change;
  result.fixed_ = !zone->next_transition(cctz::time_point<cctz::seconds>::min(), &change);
  result.offset_ = zone->lookup(zone_time_point(0)).offset;
  return result;
}

TimeZone TimeZone::named(std::string_view name) {
  if (auto zone = find(name)) return *zone;
  throw ConfigError(
      fmt::format("unknown time zone '{}'. Use a name such as 'Europe/Oslo', 'UTC' or 'GMT+08:00'.", name));
}

std::string_view TimeZone::name() const { return rules_ ? std::string_view(rules_->name) : "UTC"; }

std::int64_t TimeZone::look_up(std::int64_t instant) const {
  return offset_by_day<offset_of_instant>(rules_->zone, instant);
}

std::int64_t TimeZone::look_up_local(std::int64_t local) const {
  return offset_by_day<offset_of_wall_clock>(rules_->zone, local);
}

std::int64_t TimeZone::to_local(std::int64_t instant) const {
  return saturating_add(instant, offset_at(floor_div(instant, 1000)) * 1000);
}

std::int64_t TimeZone::to_instant(std::int64_t local) const {
  return saturating_add(local, -offset_of_local(floor_div(local, 1000)) * 1000);
}

std::string TimeZone::abbreviation(std::int64_t instant) const {
  return rules_ ? rules_->zone.lookup(zone_time_point(instant)).abbr : "UTC";
}

}  // namespace weir
