#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <weir/table/column.hpp>

namespace weir {

inline constexpr std::int32_t replacement_character = 0xFFFD;

/// Removes the first character from `text`, which is not empty. A malformed byte gives `replacement_character`.
std::int32_t take_code_point(std::string_view& text);
void append_code_point(std::string& out, std::int32_t code_point);
[[nodiscard]] bool is_letter(std::int32_t code_point);
[[nodiscard]] bool is_digit_character(std::int32_t code_point);

/// By Unicode's rules for no particular language, in space from `out`.
[[nodiscard]] std::string_view lower_case(Column& out, std::string_view text);
[[nodiscard]] std::string_view upper_case(Column& out, std::string_view text);

}  // namespace weir
