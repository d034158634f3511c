#include <array>
#include <cstring>
#include <span>

#include <utf8proc.h>

#include <weir/sql/functions/unicode.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

/// Changes the case of ASCII letters from `first` on, eight at a time. False if there are other characters.
template <char first>
bool flip_ascii_case(char* out, std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t seen = 0;
  const auto flip = [&]<class Word>(Word word, std::size_t at) {
    std::memcpy(&word, text.data() + at, sizeof word);
    seen |= word;
    const std::uint64_t low = word & ones * 0x7F;
    const std::uint64_t letters = (low + ones * (0x80 - first)) & ~(low + ones * (0x80 - first - 26)) & ones * 0x80;
    word ^= static_cast<Word>((letters & ~word) >> 2);
    std::memcpy(out + at, &word, sizeof word);
  };
  const auto flip_all = [&](auto word) {
    for (std::size_t at = 0; at + sizeof word < text.size(); at += sizeof word) flip(word, at);
    flip(word, text.size() - sizeof word);
  };
  if (text.size() >= 8) {
    flip_all(std::uint64_t{});
  } else if (text.size() >= 4) {
    flip_all(std::uint32_t{});
  } else if (!text.empty()) {
    flip_all(std::uint8_t{});
  }
  return (seen & ones * 0x80) == 0;
}

constexpr std::int32_t dotted_i = 0x130;
constexpr std::int32_t capital_sigma = 0x3A3;

bool is_cased(std::int32_t c) { return utf8proc_islower(c) != 0 || utf8proc_isupper(c) != 0; }

void append_lower_case(std::string& out, std::int32_t c, std::int32_t before, std::string_view after) {
  if (c == dotted_i) {
    out += "i\u0307";
  } else if (c == capital_sigma && is_cased(before) && (after.empty() || !is_cased(take_code_point(after)))) {
    out += "ς";
  } else {
    append_code_point(out, utf8proc_tolower(c));
  }
}

void append_upper_case(std::string& out, std::int32_t c, std::int32_t /*before*/, std::string_view /*after*/) {
  // Letters such as ß and ﬁ become several, which are those that case folding gives.
  const bool may_expand = c == 0xDF || c == 0x149 || c == 0x1F0 || c == 0x390 || c == 0x3B0 || c == 0x587 ||
                          (c >= 0x1E96 && c <= 0x1E9A) || (c >= 0x1F50 && c <= 0x1FFC) || (c >= 0xFB00 && c <= 0xFB17);
  std::array<std::int32_t, 4> folded{c};
  const auto count =
      may_expand ? utf8proc_decompose_char(c, folded.data(), folded.size(), UTF8PROC_CASEFOLD, nullptr) : 1;
  for (int i = 0; i < count; ++i) append_code_point(out, utf8proc_toupper(folded[i]));
}

/// For each character of two bytes, which covers most alphabets: its other case, or 0 unless that is always one such.
template <auto append_converted>
std::array<std::array<char, 2>, 0x800> two_byte_conversions() {
  std::array<std::array<char, 2>, 0x800> table{};
  for (std::int32_t c = 0x80; c < 0x800; ++c) {
    std::string converted;
    append_converted(converted, c, 0, {});
    if (converted.size() == 2 && c != capital_sigma) table[c] = {converted[0], converted[1]};
  }
  return table;
}

/// Converts the characters beyond ASCII in place. False if one needs more than the table.
template <auto append_converted>
bool convert_in_place(std::span<char> text) {
  static const auto table = two_byte_conversions<append_converted>();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    if (lead < 0xC0 || (lead >= 0xE3 && lead <= 0xE9)) continue;  // The scripts of East Asia have no case.
    if (lead >= 0xE0 || at + 1 == text.size() || !is_continuation(text[at + 1])) return false;
    const std::array<char, 2> converted = table[(lead & 0x1F) << 6 | (text[at + 1] & 0x3F)];
    if (converted[0] == 0) return false;
    std::memcpy(&text[at++], converted.data(), converted.size());
  }
  return true;
}

template <char first, auto append_converted>
std::string_view change_case(Column& out, std::string_view text) {
  const std::span<char> flipped(out.allocate(text.size()), text.size());
  if (flip_ascii_case<first>(flipped.data(), text) || convert_in_place<append_converted>(flipped))
    return {flipped.data(), flipped.size()};
  thread_local std::string converted;
  converted.clear();
  for (std::int32_t before = 0; !text.empty();) {
    const std::string_view rest = text;
    const std::int32_t c = take_code_point(text);
    if (c < 0x80) {
      converted += static_cast<char>(c >= first && c < first + 26 ? c ^ 0x20 : c);
    } else if (c == replacement_character) {
      converted += rest.substr(0, rest.size() - text.size());
    } else {
      append_converted(converted, c, before, text);
    }
    before = c;
  }
  return out.keep(converted);
}

}  // namespace

std::int32_t take_code_point(std::string_view& text) {
  std::int32_t c = static_cast<unsigned char>(text.front());
  const auto size = c < 0x80 ? 1
                             : utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()),
                                                static_cast<utf8proc_ssize_t>(text.size()), &c);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? c : replacement_character;
}

void append_code_point(std::string& out, std::int32_t code_point) {
  std::array<std::uint8_t, 4> bytes{};
  const auto size =
      utf8proc_encode_char(utf8proc_codepoint_valid(code_point) ? code_point : replacement_character, bytes.data());
  for (int i = 0; i < size; ++i) out += static_cast<char>(bytes[i]);
}

bool is_letter(std::int32_t code_point) {
  const auto category = utf8proc_category(code_point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool is_digit_character(std::int32_t code_point) { return utf8proc_category(code_point) == UTF8PROC_CATEGORY_ND; }

std::string_view lower_case(Column& out, std::string_view text) {
  return change_case<'A', append_lower_case>(out, text);
}
std::string_view upper_case(Column& out, std::string_view text) {
  return change_case<'a', append_upper_case>(out, text);
}

}  // namespace weir
