#pragma once

#include <memory>

#include <weir/sql/runtime/aggregates/group_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_aggregate.hpp>

namespace weir {

/// The phase before the shuffle. It has no checkpointed state, for it passes all that it holds on before a barrier.
[[nodiscard]] std::unique_ptr<Operator> make_local_aggregate(const GroupAggregateSpec& spec);
[[nodiscard]] std::unique_ptr<Operator> make_local_aggregate(const WindowAggregateSpec& spec);

}  // namespace weir
