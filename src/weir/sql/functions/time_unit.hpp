#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// A length of time by its SQL name. It is either a number of months or a number of nanoseconds.
struct TimeUnit {
  std::string_view name;
  std::int64_t months = 0;
  std::int64_t nanos = 0;
};

inline constexpr TimeUnit time_units[] = {
    {"MILLENNIUM", 12'000},
    {"CENTURY", 1'200},
    {"DECADE", 120},
    {"YEAR", 12},
    {"QUARTER", 3},
    {"MONTH", 1},
    {"WEEK", 0, 604'800'000'000'000},
    {"DAY", 0, 86'400'000'000'000},
    {"HOUR", 0, 3'600'000'000'000},
    {"MINUTE", 0, 60'000'000'000},
    {"SECOND", 0, 1'000'000'000},
    {"MILLISECOND", 0, 1'000'000},
    {"MICROSECOND", 0, 1'000},
    {"NANOSECOND", 0, 1},
};

/// In upper case, singular or plural. Throws ConfigError if there is none.
[[nodiscard]] const TimeUnit& time_unit(std::string_view name);

}  // namespace weir
