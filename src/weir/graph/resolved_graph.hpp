#pragma once

#include <string>
#include <vector>

#include <weir/graph/job_graph.hpp>

namespace weir {

/// A StreamGraph that has been validated, with every default filled in and every edge's chaining decided.
struct ResolvedGraph {
  struct Edge {
    const StreamEdge* declared = nullptr;
    NodeId to = 0;
    Partitioning partitioning;
    ResultType result_type = ResultType::pipelined_bounded;
    bool chained = false;
  };
  struct Node {
    const StreamNode* declared = nullptr;
    int parallelism = 1;
    std::optional<int> max_parallelism;
    std::string slot_sharing_group;
    /// Places in `edges`, in the order of the calls.
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;

    /// A source that nothing reads is left out of the job.
    [[nodiscard]] bool used() const { return !inputs.empty() || !outputs.empty(); }
  };

  RuntimeMode mode = RuntimeMode::streaming;
  bool bounded = true;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

/// The result points into `graph`. Throws GraphError.
[[nodiscard]] ResolvedGraph resolve_graph(const StreamGraph& graph);

/// Flink's ids, one for each node, so that a job keeps its state through the same edits as it would there.
[[nodiscard]] std::vector<OperatorId> assign_operator_ids(const ResolvedGraph& graph);

}  // namespace weir
