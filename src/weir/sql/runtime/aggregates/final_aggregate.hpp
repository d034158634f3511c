#pragma once

#include <memory>

#include <weir/sql/runtime/aggregates/group_aggregate.hpp>

namespace weir {

/// Batch mode's single or global phase.
[[nodiscard]] std::unique_ptr<Operator> make_final_aggregate(const GroupAggregateSpec& spec);

}  // namespace weir
