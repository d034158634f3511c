#include <weir/core/machine.hpp>
#include <weir/graph/stream_graph.hpp>

namespace weir {

int default_parallelism(const Configuration& configuration) {
  if (!configuration.contains("parallelism.default")) return available_cores();
  return static_cast<int>(configuration.integer("parallelism.default"));
}

}  // namespace weir
