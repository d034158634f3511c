#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <weir/table/calendar.hpp>
#include <weir/table/data_type.hpp>

// Shortcuts for the commonest spellings of numbers and timestamps, eight bytes at a time. They read up to
// `word_padding` bytes on either side of the text. False means only that the general parser must decide.
namespace weir {

inline constexpr std::size_t word_padding = 16;

namespace words {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;
inline constexpr auto tens = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

inline std::uint64_t load(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Nonzero if any byte is above 9.
inline std::uint64_t above_nine(std::uint64_t digits) {
  return (digits | (digits + each_byte * 0x76)) & (each_byte * 0x80);
}

/// The top bit of each byte that is a quote, a backslash or a control character. Only the lowest is sure to be one.
inline std::uint64_t string_stops(std::uint64_t word) {
  const std::uint64_t quotes = (word ^ (each_byte * '"')) - each_byte;
  const std::uint64_t backslashes = (word ^ (each_byte * '\\')) - each_byte;
  return (quotes | backslashes | (word - each_byte * ' ')) & ~word & (each_byte * 0x80);
}

/// The number that the 1 to 8 bytes before `end` spell. Makes `faults` nonzero unless they are digits.
inline std::int64_t digits_before(const char* end, std::size_t count, std::uint64_t& faults) {
  std::uint64_t word = (load(end - 8) ^ (each_byte * '0')) & (~std::uint64_t{0} << (64 - 8 * count));
  faults |= above_nine(word);
  // Each step joins neighbours: digits into pairs, pairs into fours, and those into the number.
  word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return static_cast<std::int64_t>(word * (std::uint64_t{10'000} << 32 | 1) >> 32);
}

/// For `12:34:56`, gives 12, 34 and 56 in bytes 0, 3 and 6. `shape` is the same text with every digit 0.
inline std::uint64_t three_pairs(const char* text, const char* shape, std::uint64_t& faults) {
  const std::uint64_t word = load(text) ^ load(shape);
  faults |= above_nine(word) | (word & 0x0000FF0000FF0000);
  return word * 10 + (word >> 8);
}

}  // namespace words

/// An optional minus and up to 16 digits.
inline bool parse_short_integer(std::string_view text, std::int64_t& value) {
  if (text.empty()) return false;
  const bool negative = text.front() == '-';
  const std::size_t count = text.size() - static_cast<std::size_t>(negative);
  const char* end = text.data() + text.size();
  std::uint64_t faults = 0;
  if (count - 1 < 8) [[likely]] {
    value = words::digits_before(end, count, faults);
  } else if (count - 1 < 16) {
    value = words::digits_before(end - 8, count - 8, faults) * words::tens[8] + words::digits_before(end, 8, faults);
  } else {
    return false;
  }
  value = negative ? -value : value;
  return faults == 0;
}

/// The same with a point among the last nine bytes. Gives all the digits as one number, and how many follow the point.
inline bool parse_short_decimal(std::string_view text, std::int64_t& digits, std::size_t& scale) {
  if (text.empty() || text.size() > 16) return false;
  const char* end = text.data() + text.size();
  const std::uint64_t other = words::load(end - 9) ^ (words::each_byte * '.');
  constexpr std::uint64_t low_bits = words::each_byte * 0x7F;
  const std::uint64_t points = ~(((other & low_bits) + low_bits) | other | low_bits);
  scale = std::countl_zero(points) / 8 + 1;
  if (scale > 8 || scale >= text.size()) {
    scale = 0;
    return parse_short_integer(text, digits);
  }
  std::uint64_t faults = 0;
  const std::int64_t fraction = words::digits_before(end, scale, faults);
  if (!parse_short_integer({text.data(), text.size() - scale - 1}, digits) || faults != 0) return false;
  digits = digits * words::tens[scale] + (text.front() == '-' ? -fraction : fraction);
  return true;
}

/// Parses `2026-03-01 17:58:00.614` into 64-bit ticks. It remembers the last date, which neighbours usually share.
class ShortTimestampParser {
 public:
  explicit ShortTimestampParser(const DataType& type)
      : ticks_per_second_(type.ticks_per_second()),
        precision_(type.precision()),
        tick_digits_(type.precision() <= 3 ? 3 : 6) {}

  [[gnu::always_inline]] bool parse_date(const char* text, std::int64_t& days) {
    if ((words::load(text) != date_front_ || words::load(text + 2) != date_back_) && !learn_date(text)) return false;
    days = days_;
    return true;
  }

  [[gnu::always_inline]] bool parse(std::string_view text, std::int64_t& ticks) {
    std::int64_t days = 0;
    if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T') || !parse_date(text.data(), days)) return false;
    std::uint64_t faults = 0;
    const std::uint64_t pairs = words::three_pairs(text.data() + 11, "00:00:00", faults);
    const std::int64_t hour = pairs & 0xFF;
    const std::int64_t minute = (pairs >> 24) & 0xFF;
    const std::int64_t second = (pairs >> 48) & 0xFF;
    ticks = (days * seconds_per_day + hour * 3600 + minute * 60 + second) * ticks_per_second_;
    if (text.size() > 19) {
      const std::size_t count = text.size() - 20;
      if (text[19] != '.' || count - 1 >= precision_) return false;
      ticks += words::digits_before(text.data() + text.size(), count, faults) * words::tens[tick_digits_ - count];
    }
    return faults == 0 && hour < 24 && minute < 60 && second < 60;
  }

 private:
  [[gnu::noinline]] bool learn_date(const char* text) {
    std::uint64_t faults = 0;
    const std::int64_t century = words::digits_before(text + 2, 2, faults);
    const std::uint64_t pairs = words::three_pairs(text + 2, "00-00-00", faults);
    const CivilDate date{century * 100 + static_cast<int>(pairs & 0xFF), static_cast<int>((pairs >> 24) & 0xFF),
                         static_cast<int>((pairs >> 48) & 0xFF)};
    if (faults != 0 || date.year == 0 || !is_valid(date)) return false;
    date_front_ = words::load(text);
    date_back_ = words::load(text + 2);
    days_ = days_from_civil(date);
    return true;
  }

  std::int64_t ticks_per_second_;
  std::size_t precision_;
  std::size_t tick_digits_;
  std::uint64_t date_front_ = words::load("1970-01-");
  std::uint64_t date_back_ = words::load("70-01-01");
  std::int64_t days_ = 0;
};

}  // namespace weir
