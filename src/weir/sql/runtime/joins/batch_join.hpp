#pragma once

#include <weir/sql/runtime/joins/join.hpp>

namespace weir {

/// The regular join that is `final_only`.
[[nodiscard]] OperatorFactory make_batch_join(RegularJoinSpec spec);

}  // namespace weir
