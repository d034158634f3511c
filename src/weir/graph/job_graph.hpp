#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/core/errors.hpp>
#include <weir/graph/stream_graph.hpp>

namespace weir {

enum class DistributionPattern { pointwise, all_to_all };

/// What a vertex produces for one edge.
struct IntermediateDataSet {
  std::size_t producer = 0;
  ResultType result_type = ResultType::pipelined_bounded;
};

struct JobEdge {
  IntermediateDataSet data_set;
  std::size_t consumer = 0;
  /// 0, or 1 for the second of two inputs.
  int input = 0;
  DistributionPattern pattern = DistributionPattern::all_to_all;
  Partitioning partitioning;
};

/// A chain of operators, which each of its subtasks runs as one actor.
struct JobVertex {
  /// That of its head.
  OperatorId id;
  std::string name;
  int parallelism = 1;
  /// If empty: that of its restored state, else default_max_parallelism.
  std::optional<int> max_parallelism;
  std::string slot_sharing_group;
  /// Vertices with the same number may share slots. Numbered from 0 by first appearance.
  int slot_set = 0;
  std::string co_location_group;
  // Summed along the chain.
  Resources min_resources;
  Resources preferred_resources;
  int managed_memory_weight = 0;
  bool own_thread = false;

  std::shared_ptr<const ChainSpec> chain;
  /// Places in JobGraph::edges. The outputs are numbered as in the chain's links.
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> outputs;
};

/// A job as the cluster takes it. It can be copied, and run any number of times.
struct JobGraph {
  std::string name;
  Configuration configuration;
  RuntimeMode mode = RuntimeMode::streaming;
  /// Whether all of its sources end.
  bool bounded = true;
  bool sources_can_wait = false;
  std::map<std::string, std::string> cached_files;
  /// In the order of their heads' nodes, so producers come before their consumers.
  std::vector<JobVertex> vertices;
  std::vector<JobEdge> edges;
};

/// A graph that cannot be run.
class GraphError : public ConfigError {
 public:
  enum class Kind { forward_parallelism, duplicate_uid, repartition_keyed, bad_uid_hash, no_operators, other };
  GraphError(Kind kind, const std::string& what) : ConfigError(what), kind(kind) {}
  Kind kind;
};

/// Validates the graph, gives its operators Flink's ids, and chains them. Throws GraphError.
[[nodiscard]] JobGraph build_job_graph(const StreamGraph& graph);

}  // namespace weir
