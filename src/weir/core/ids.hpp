#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// Sixteen bytes, spelled as 32 hexadecimal digits, like Flink's ids.
struct Id128 {
  std::array<std::uint8_t, 16> bytes{};

  [[nodiscard]] std::string hex() const;
  /// Empty unless the text is 32 hexadecimal digits, in either case.
  [[nodiscard]] static std::optional<Id128> parse(std::string_view text);
  /// The two words, each little-endian.
  [[nodiscard]] static Id128 from_words(std::uint64_t first, std::uint64_t second);
  /// MurmurHash3 x64 128 with seed 0, from which Flink derives operator ids.
  [[nodiscard]] static Id128 hash_of(std::string_view data);

  friend auto operator<=>(const Id128&, const Id128&) = default;
};

using JobId = Id128;
/// Names an operator's state in checkpoints. A vertex has the id of its first operator.
using OperatorId = Id128;

/// Counts up from 1 over a job's checkpoints and savepoints; 0 is none.
using CheckpointId = std::int64_t;

}  // namespace weir
