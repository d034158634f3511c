#pragma once

#include <memory>

#include <weir/sql/runtime/aggregates/group_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_aggregate.hpp>

namespace weir {

/// Batch mode's single or global phase.
[[nodiscard]] std::unique_ptr<Operator> make_final_aggregate(const GroupAggregateSpec& spec);
/// The same for windows other than sessions.
[[nodiscard]] std::unique_ptr<Operator> make_final_aggregate(const WindowAggregateSpec& spec);

}  // namespace weir
