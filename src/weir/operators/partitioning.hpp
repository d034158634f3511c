#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include <weir/core/batch.hpp>

namespace weir {

enum class ShipStrategy { forward, rebalance, rescale, shuffle, broadcast, global, hash, range, custom };

/// As in Flink's plans: "FORWARD".
[[nodiscard]] std::string_view name_of(ShipStrategy strategy);

/// Fills `targets`, one for each row. For `hash` they are the keys' hash codes (see key_hash_code); for `range` and
/// `custom`, subtasks below `consumers`. Each subtask calls a copy of its own, which may keep scratch space.
using Router = std::function<void(const Batch& batch, int consumers, std::span<std::int32_t> targets)>;

/// How an edge divides rows among its consumers.
struct Partitioning {
  ShipStrategy strategy = ShipStrategy::forward;
  /// For hash, range and custom.
  Router router;
};

/// What lies between a producer and its consumer.
enum class ResultType {
  pipelined_bounded,  ///< A bounded queue.
  pipelined,          ///< A queue without a bound.
  blocking,           ///< All of the output, kept so that it can be read once the producer has finished, and again.
};

/// As in Flink: "PIPELINED_BOUNDED".
[[nodiscard]] std::string_view name_of(ResultType type);

}  // namespace weir
