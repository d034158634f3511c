#include <algorithm>
#include <deque>

#include <weir/graph/resolved_graph.hpp>

namespace weir {
namespace {

/// From the node's place in the walk, its chaining, and its inputs' ids. Empty while one of those has none.
std::optional<OperatorId> structural_id(const ResolvedGraph& graph, const ResolvedGraph::Node& node,
                                        std::int32_t ids_given, const std::vector<std::optional<OperatorId>>& ids) {
  ByteWriter seed;
  seed.fixed(ids_given);
  for (const std::size_t output : node.outputs) {
    if (graph.edges[output].chained) seed.fixed(ids_given);
  }
  OperatorId id = Id128::hash_of(seed.view());
  for (const std::size_t input : node.inputs) {
    const std::optional<OperatorId>& upstream = ids[graph.edges[input].declared->from];
    if (!upstream) return std::nullopt;
    for (std::size_t i = 0; i < id.bytes.size(); ++i)
      id.bytes[i] = static_cast<std::uint8_t>((id.bytes[i] * 37) ^ upstream->bytes[i]);
  }
  return id;
}

}  // namespace

std::vector<OperatorId> assign_operator_ids(const ResolvedGraph& graph) {
  std::vector<std::optional<OperatorId>> ids(graph.nodes.size());
  std::vector<bool> seen(graph.nodes.size());
  std::deque<std::size_t> queue;
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    if (graph.nodes[node].used() && graph.nodes[node].inputs.empty()) queue.push_back(node);
  }
  for (std::int32_t ids_given = 0; !queue.empty(); queue.pop_front()) {
    const ResolvedGraph::Node& node = graph.nodes[queue.front()];
    std::optional<OperatorId>& id = ids[queue.front()];
    id = node.declared->uid.empty() ? structural_id(graph, node, ids_given, ids) : Id128::hash_of(node.declared->uid);
    seen[queue.front()] = id.has_value();  // Without an id it is queued again by its next input.
    if (!id) continue;
    ++ids_given;
    for (const std::size_t output : node.outputs) {
      const NodeId target = graph.edges[output].to;
      if (!seen[target]) queue.push_back(target);
      seen[target] = true;
    }
  }
  std::vector<OperatorId> assigned(ids.size());
  std::ranges::transform(ids, assigned.begin(), [](const auto& id) { return id.value_or(OperatorId{}); });
  return assigned;
}

}  // namespace weir
