#pragma once

#include <weir/sql/runtime/joins/join.hpp>

// What make_regular_join chooses for some specs.
namespace weir {

/// For `final_only`.
[[nodiscard]] OperatorFactory make_batch_join(RegularJoinSpec spec);
/// For `null_aware`, without a condition or a time to live.
[[nodiscard]] OperatorFactory make_not_in_join(RegularJoinSpec spec);

}  // namespace weir
