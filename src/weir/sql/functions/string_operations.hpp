#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <weir/table/column.hpp>
#include <weir/table/time_zone.hpp>

// The longer string functions, for one value each. docs/sql-functions.md says what they do.

namespace weir {

[[nodiscard]] std::optional<std::string_view> substring(std::string_view text, std::int64_t start, std::int64_t length);
[[nodiscard]] std::string_view trim_characters(std::string_view text, std::string_view characters, bool leading,
                                               bool trailing);
/// Searches backwards from a negative `start`.
[[nodiscard]] std::int64_t find_occurrence(std::string_view text, std::string_view wanted, std::int64_t start,
                                           std::int64_t occurrence);
[[nodiscard]] std::string_view replace_text(Column& out, std::string_view text, std::string_view old_text,
                                            std::string_view new_text);
[[nodiscard]] std::optional<std::string_view> split_index(std::string_view text, std::string_view separator,
                                                          std::int64_t index);
void split_to_array(std::string& out, std::string_view text, std::string_view separator);
void overlay_text(std::string& out, std::string_view text, std::string_view placing, std::int64_t start,
                  std::int64_t length);
bool pad_text(std::string& out, std::string_view text, std::int64_t length, std::string_view padding, bool left);
void capitalize_words(std::string& out, std::string_view text);

/// As Java's `String.format` does, for row `row` of `values`. False if the format is malformed or does not fit them.
bool format_like_java(std::string& out, std::string_view format, std::span<const ColumnPtr> values,
                      std::span<const DataType> types, std::size_t row, const TimeZone& zone);

}  // namespace weir
