#include <algorithm>

#include <fmt/format.h>

#include <weir/graph/job_graph.hpp>
#include <weir/graph/resolved_graph.hpp>

namespace weir {
namespace {

/// Bounds the depth of the walks over a chain.
constexpr std::size_t longest_chain = 5000;

class JobGraphBuilder {
 public:
  explicit JobGraphBuilder(const StreamGraph& stream)
      : graph_(resolve_graph(stream)),
        ids_(assign_operator_ids(graph_)),
        job_{.name = stream.configuration.contains("pipeline.name") ? stream.configuration.text("pipeline.name")
                                                                    : stream.name,
             .configuration = stream.configuration,
             .mode = graph_.mode,
             .bounded = graph_.bounded,
             .cached_files = stream.cached_files},
        job_edge_of_(graph_.edges.size()) {}

  JobGraph build() && {
    for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
      const auto& inputs = graph_.nodes[node].inputs;
      if (graph_.nodes[node].used() && (inputs.empty() || !graph_.edges[inputs.front()].chained)) add_vertex(node);
    }
    return std::move(job_);
  }

 private:
  void add_vertex(std::size_t head) {
    const ResolvedGraph::Node& node = graph_.nodes[head];
    JobVertex vertex{.id = ids_[head],
                     .parallelism = node.parallelism,
                     .max_parallelism = node.max_parallelism,
                     .slot_sharing_group = node.slot_sharing_group};
    for (const std::size_t input : node.inputs) {
      vertex.inputs.push_back(job_edge_of_[input]);
      job_.edges[job_edge_of_[input]].consumer = job_.vertices.size();
    }
    ChainSpec chain;
    vertex.name = add_operator(head, vertex, chain);
    vertex.chain = std::make_shared<const ChainSpec>(std::move(chain));
    vertex.slot_set = slot_set_of(vertex);
    job_.vertices.push_back(std::move(vertex));
  }

  /// Adds the node and all that is chained to it, and returns their name.
  std::string add_operator(std::size_t id, JobVertex& vertex, ChainSpec& chain) {
    const StreamNode& node = *graph_.nodes[id].declared;
    const std::size_t place = chain.size();
    if (place == longest_chain) {
      throw GraphError(GraphError::Kind::other,
                       fmt::format("a chain has more than {} operators: divide it with start_new_chain", place));
    }
    chain.push_back({.id = ids_[id],
                     .user_id = Id128::parse(node.uid_hash),
                     .name = node.name,
                     .node = static_cast<int>(id),
                     .logic = node.logic});
    vertex.min_resources += node.min_resources;
    vertex.preferred_resources += node.preferred_resources;
    vertex.managed_memory_weight += node.logic.managed_memory_weight;
    vertex.own_thread = vertex.own_thread || node.logic.own_thread;
    if (vertex.co_location_group.empty()) vertex.co_location_group = node.co_location_group;
    job_.sources_can_wait = job_.sources_can_wait || (node.logic.source && node.logic.source->can_wait());

    std::vector<std::string> branches;
    for (const std::size_t output : graph_.nodes[id].outputs) {
      const ResolvedGraph::Edge& edge = graph_.edges[output];
      chain[place].links.push_back(
          {edge.declared->side_output, edge.chained, edge.chained ? chain.size() : vertex.outputs.size()});
      if (edge.chained) {
        branches.push_back(add_operator(edge.to, vertex, chain));
      } else {
        vertex.outputs.push_back(job_edge_of_[output] = add_edge(edge));
      }
    }
    if (branches.empty()) return node.name;
    if (branches.size() == 1) return node.name + " -> " + branches.front();
    return fmt::format("{} -> ({})", node.name, fmt::join(branches, ", "));
  }

  std::size_t add_edge(const ResolvedGraph::Edge& edge) {
    const ShipStrategy strategy = edge.partitioning.strategy;
    const bool pointwise = strategy == ShipStrategy::forward || strategy == ShipStrategy::rescale;
    job_.edges.push_back({.data_set = {job_.vertices.size(), edge.result_type},
                          .input = edge.declared->input,
                          .pattern = pointwise ? DistributionPattern::pointwise : DistributionPattern::all_to_all,
                          .partitioning = edge.partitioning});
    return job_.edges.size() - 1;
  }

  /// One set for each group; but the stages of a batch job that named no group run in turn, and so share nothing.
  int slot_set_of(const JobVertex& vertex) {
    const bool staged = job_.mode == RuntimeMode::batch && vertex.slot_sharing_group == "default" &&
                        vertex.co_location_group.empty() &&
                        std::ranges::all_of(graph_.edges, [](const ResolvedGraph::Edge& edge) {
                          return edge.chained || edge.result_type == ResultType::blocking;
                        });
    if (staged) return slot_sets_++;
    const auto [set, added] = slot_set_of_group_.emplace(vertex.slot_sharing_group, slot_sets_);
    slot_sets_ += added ? 1 : 0;
    return set->second;
  }

  ResolvedGraph graph_;
  std::vector<OperatorId> ids_;
  JobGraph job_;
  std::vector<std::size_t> job_edge_of_;
  std::map<std::string, int> slot_set_of_group_;
  int slot_sets_ = 0;
};

}  // namespace

JobGraph build_job_graph(const StreamGraph& graph) { return JobGraphBuilder(graph).build(); }

}  // namespace weir
