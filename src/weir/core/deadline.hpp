#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>

#include <weir/core/time.hpp>

namespace weir {

/// A user's duration, cut to a century so that adding it to a clock's reading cannot overflow.
constexpr Nanos capped_nanos(Duration duration) { return std::min<Duration>(duration, std::chrono::years(100)); }

/// The first of some deadlines, of which any may be absent.
constexpr std::optional<Nanos> earliest(std::initializer_list<std::optional<Nanos>> deadlines) {
  std::optional<Nanos> first;
  for (const std::optional<Nanos>& deadline : deadlines) {
    if (deadline && (!first || *deadline < *first)) first = deadline;
  }
  return first;
}

}  // namespace weir
