#include <array>

#include <weir/operators/partitioning.hpp>

namespace weir {

std::string_view name_of(ShipStrategy strategy) {
  constexpr std::array names{"FORWARD", "REBALANCE", "RESCALE", "SHUFFLE", "BROADCAST",
                             "GLOBAL",  "HASH",      "RANGE",   "CUSTOM"};
  return names.at(static_cast<std::size_t>(strategy));
}

std::string_view name_of(ResultType type) {
  constexpr std::array names{"PIPELINED_BOUNDED", "PIPELINED", "BLOCKING"};
  return names.at(static_cast<std::size_t>(type));
}

}  // namespace weir
