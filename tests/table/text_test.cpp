#include <bit>
#include <chrono>
#include <cmath>
#include <tuple>

#include <doctest/doctest.h>

#include <weir/core/errors.hpp>
#include <weir/core/random.hpp>
#include <weir/table/cast.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/text.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

std::string cast_text(std::string_view text, const DataType& to, const TimeZone& zone = {}) {
  return to_text(cast_value(text, DataType::string(), to, zone, OnCastFailure::null), to);
}

Int128 random_units(Random& random, int digits) {
  const auto bits = static_cast<Int128>((UInt128{random.next()} << 64 | random.next()) >> 1);
  return bits % powers_of_ten[digits] * (random.chance(0.5) ? 1 : -1);
}

}  // namespace

TEST_CASE("the calendar agrees with the standard library's") {
  for (int days = -800'000; days < 3'000'000; days += 97) {
    const std::chrono::year_month_day expected{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate date = civil_from_days(days);
    REQUIRE(expected == std::chrono::year(static_cast<int>(date.year)) / date.month / date.day);
    REQUIRE(days_from_civil(date) == days);
  }
}

TEST_CASE("numbers and timestamps read back from their text") {
  Random random(6);
  for (int round = 0; round < 3000; ++round) {
    const auto precision = static_cast<int>(random.between(1, 38));
    const DataType decimal = DataType::decimal(precision, static_cast<int>(random.between(0, precision)));
    const DataType timestamp = DataType::timestamp(static_cast<int>(random.between(0, 9)));
    const Moment moment{random.between(-62'167'219'200, 253'402'300'799), random.between(0, 999'999'999)};
    const auto real = std::bit_cast<double>(random.next());
    const std::pair<Value, DataType> cases[] = {
        {Value::exact(random_units(random, precision), decimal), decimal},
        {Value::exact(ticks_of(moment, timestamp.precision()), timestamp), timestamp},
        {Value(static_cast<std::int64_t>(random.next()) >> random.below(64)), DataType::bigint()},
        {Value(std::isnan(real) ? 0.0 : real), DataType::float64()}};
    for (const auto& [value, type] : cases) {
      const std::string text = to_text(value, type);
      INFO(text);
      REQUIRE(cast_value(std::string_view(text), DataType::string(), type, {}) == value);
    }
  }
}

TEST_CASE("text that is nearly a value is refused") {
  for (const char* text : {"", "-", "1 2", "9223372036854775808", "1e2", "0x10", "."})
    CHECK(cast_text(text, DataType::bigint()) == "NULL");
  for (const char* text : {"", "e", "1e", "--1", "inf", "1.2.3", "1,5"})
    CHECK(cast_text(text, DataType::float64()) == "NULL");
  for (const char* text : {"99.95", "1e2", "1e999999999", "NaN"})
    CHECK(cast_text(text, DataType::decimal(3, 1)) == "NULL");
  for (const char* text : {"2023-02-29 00:00:00", "2024-01-01 24:00:00", "2024-01-01 00:60:00", "2024-01-0: 00:00:00",
                           "2024/01/01 00:00:00", "2024-01-01 00:00:00x", "2024-00-10 00:00:00"}) {
    CHECK(cast_text(text, DataType::timestamp()) == "NULL");
  }
}

TEST_CASE("text at the edge of a type is read") {
  CHECK(cast_text("-9223372036854775808", DataType::bigint()) == "-9223372036854775808");
  CHECK(cast_text("0000000000000000000000012", DataType::tinyint()) == "12");
  CHECK(cast_text("-.9", DataType::integer()) == "0");
  CHECK(cast_text("1e-999999999", DataType::decimal(3, 1)) == "0.0");
  CHECK(cast_text("0.04999999999999999999999999999999999999999999", DataType::decimal(3, 1)) == "0.0");
  CHECK(cast_text("-12500000000000000000000000e-25", DataType::decimal(3, 1)) == "-1.3");
}

TEST_CASE("a skipped time moves forward, and a repeated one is its first pass") {
  const TimeZone oslo = TimeZone::named("Europe/Oslo");
  CHECK(cast_text("2024-03-31 02:30:00", DataType::timestamp_ltz(0), oslo) == "2024-03-31 01:30:00");
  CHECK(cast_text("2024-10-27 02:30:00", DataType::timestamp_ltz(0), oslo) == "2024-10-27 00:30:00");
  const Value second_pass(parse_timestamp("2024-10-27 01:30:00")->millis());
  CHECK(cast_value(second_pass, DataType::timestamp_ltz(3), DataType::timestamp_ltz(0), oslo) == second_pass);
}

TEST_CASE("time zones are found by name or offset, never by path") {
  CHECK(TimeZone::named("GMT-03:30").offset_at(0) == -12'600);
  CHECK_THROWS_WITH_AS(std::ignore = TimeZone::named("Mars/Olympus"), doctest::Contains("Mars/Olympus"), ConfigError);
  CHECK_FALSE(TimeZone::find("Europe/../UTC"));
}

TEST_CASE("decimal arithmetic is exact beyond 128 bits") {
  Random random(7);
  for (int round = 0; round < 300; ++round) {
    const Int128 a = random_units(random, 37);
    const auto digits = static_cast<int>(random.between(1, 37));
    CHECK((multiply_rescaled(a, powers_of_ten[digits], -digits) == a));
    CHECK((divide_rescaled(a, powers_of_ten[digits], digits) == a));
    CHECK((add_rescaled(a, 0, 4 * powers_of_ten[digits - 1] * (a < 0 ? -1 : 1), digits, 0) == a));
  }
  CHECK_FALSE(multiply_rescaled(powers_of_ten[30], powers_of_ten[30], -10));
}

TEST_CASE("characters are counted and skipped at any length") {
  Random random(8);
  constexpr std::string_view characters[] = {"a", "a", "a", "é", "の", "😀"};
  std::string text;
  for (std::size_t count = 0; count < 80; ++count) {
    REQUIRE(count_characters(text) == count);
    REQUIRE(skip_characters(text + "é and more after it", count) == text.size());
    text += characters[random.below(count < 20 ? 3 : 6)];
  }
}

}  // namespace weir
