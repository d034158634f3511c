#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weir {

/// The candidate that `typed` is most likely a slip for, ignoring case. Empty if none is close.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view typed, std::span<const std::string> candidates);

/// " Did you mean 'x'?", to end a message with, or nothing.
[[nodiscard]] std::string did_you_mean(std::string_view typed, std::span<const std::string> candidates);

/// Of ASCII letters.
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

}  // namespace weir
