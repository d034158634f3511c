#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weir/core/configuration.hpp>
#include <weir/operators/operator_spec.hpp>
#include <weir/operators/partitioning.hpp>

namespace weir {

/// A node's place in StreamGraph::nodes.
using NodeId = int;

struct Resources {
  double cpu_cores = 0;
  std::uint64_t heap_bytes = 0;

  Resources& operator+=(const Resources& other) {
    cpu_cores += other.cpu_cores;
    heap_bytes += other.heap_bytes;
    return *this;
  }
  friend bool operator==(const Resources&, const Resources&) = default;
};

enum class Chaining {
  always,
  head,   ///< start_new_chain
  never,  ///< disable_chaining
};

/// An edge into a node. A union is several with the same `input`.
struct StreamEdge {
  NodeId from = 0;
  /// 0, or 1 for the second of two inputs.
  int input = 0;
  /// If empty: forward at equal parallelism, else rebalance.
  std::optional<Partitioning> partitioning;
  /// Empty for the main output.
  std::string side_output;
  /// If empty: by the job's mode. `blocking` is Flink's BATCH exchange mode, which streaming mode ignores.
  std::optional<ResultType> result_type;
};

struct StreamNode {
  /// With its "Source: " or "Sink: ".
  std::string name;
  OperatorLogic logic;
  /// From earlier nodes.
  std::vector<StreamEdge> inputs;
  /// If empty, the job's.
  std::optional<int> parallelism;
  std::optional<int> max_parallelism;
  std::string uid;
  std::string uid_hash;
  std::string slot_sharing_group;
  std::string co_location_group;
  Chaining chaining = Chaining::always;
  Resources min_resources;
  Resources preferred_resources;
};

/// A job as the user wrote it: a node for each operator, in the order of the calls.
struct StreamGraph {
  std::string name = "Weir job";
  /// Holds the job's parallelism, mode, chaining, checkpoint and restore settings.
  Configuration configuration;
  std::vector<StreamNode> nodes;
  /// Paths by name.
  std::map<std::string, std::string> cached_files;

  NodeId add(StreamNode node) {
    nodes.push_back(std::move(node));
    return static_cast<NodeId>(nodes.size()) - 1;
  }
};

/// `parallelism.default`, or if that is not set, the machine's cores.
[[nodiscard]] int default_parallelism(const Configuration& configuration);

}  // namespace weir
