#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weir/core/time.hpp>

namespace weir {

// Options' values as Flink spells them. Each is empty if the text is not one.

[[nodiscard]] std::optional<bool> parse_option_bool(std::string_view text);
[[nodiscard]] std::optional<std::int64_t> parse_option_integer(std::string_view text);
[[nodiscard]] std::optional<double> parse_option_number(std::string_view text);
/// "10 s", "5min", "1 h"; a bare number is milliseconds.
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);
/// "64 mb", "1g"; a bare number is bytes.
[[nodiscard]] std::optional<std::uint64_t> parse_memory_size(std::string_view text);

/// "1.5 GB", for people.
[[nodiscard]] std::string format_memory_size(std::uint64_t bytes);

}  // namespace weir
