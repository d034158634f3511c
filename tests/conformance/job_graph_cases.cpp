#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include <weir/weir.hpp>

#include "cases.hpp"

namespace weir::conformance {
namespace {

using Number = std::int64_t;
using Numbers = DataStream<Number>;
using KeyedNumbers = KeyedStream<Number, std::identity>;

template <class Settings>
void apply_settings(const Json& call, const Settings& target) {
  if (call.contains("name")) target.name(call["name"]);
  if (call.contains("uid")) target.uid(call["uid"]);
  if (call.contains("uidHash")) target.uid_hash(call["uidHash"]);
  if (call.contains("parallelism")) target.set_parallelism(call["parallelism"]);
  if (call.contains("maxParallelism")) target.set_max_parallelism(call["maxParallelism"]);
  if (call.contains("slotSharingGroup")) target.slot_sharing_group(call["slotSharingGroup"]);
  if (call.value("startNewChain", false)) target.start_new_chain();
  if (call.value("disableChaining", false)) target.disable_chaining();
}

/// Makes a program's calls on an environment.
class Program {
 public:
  explicit Program(const Json& program) {
    env_.set_parallelism(program.at("parallelism"));
    if (program.contains("maxParallelism")) env_.set_max_parallelism(program["maxParallelism"]);
    if (program.value("disableOperatorChaining", false)) env_.disable_operator_chaining();
    if (program.value("runtimeMode", "") == "BATCH") env_.set_runtime_mode(RuntimeMode::batch);
    for (const Json& call : program.at("calls")) make(call);
  }

  [[nodiscard]] JobGraph job_graph() const { return env_.job_graph(); }
  [[nodiscard]] std::size_t call_of(NodeId node) const { return node_calls_.at(node); }

 private:
  struct Result {
    std::optional<Numbers> stream;
    std::optional<KeyedNumbers> keyed;
  };

  void make(const Json& call) {
    Result result;
    if (call.at("op") == "sink") {
      apply_settings(call, input(call).sink_to([](Number /*number*/) {}));
      node_calls_.push_back(results_.size());
    } else if (call["op"] == "keyBy") {
      result.stream = result.keyed = input(call).key_by(std::identity{}, exchange_of(call));
    } else if (const auto added = add_operator(call)) {
      apply_settings(call, *added);
      result.stream = added;
      node_calls_.push_back(results_.size());
    } else {
      result.stream = reroute(call);
    }
    results_.push_back(std::move(result));
  }

  std::optional<Numbers> add_operator(const Json& call) {
    const std::string op = call["op"];
    const auto same = [](Number number) { return number; };
    const auto pass_on = [](Number number, Collector<Number>& out) { out.collect(number); };
    if (op == "source") return env_.from_sequence(0, 1);
    const std::optional<KeyedNumbers>& keyed = results_.at(call.at("in").at(0)).keyed;
    if (op == "map") return input(call).map(same);
    if (op == "filter") return input(call).filter([](Number number) { return number > 0; });
    if (op == "flatMap") return input(call).flat_map<Number>(pass_on);
    if (op == "process") return keyed ? keyed->process<Number>(pass_on) : input(call).process<Number>(pass_on);
    if (op == "reduce") return keyed.value().reduce(std::plus<>{});
    if (op == "sum") return keyed.value().sum();
    if (op == "coMap") return input(call).connect(input(call, 1)).map(same, same);
    return std::nullopt;
  }

  [[nodiscard]] Numbers reroute(const Json& call) const {
    const std::string op = call["op"];
    const Exchange exchange = exchange_of(call);
    Numbers stream = input(call);
    if (op == "sideOutput") return stream.get_side_output(OutputTag<Number>{call.at("tag")});
    if (op == "forward") return stream.forward(exchange);
    if (op == "rebalance") return stream.rebalance(exchange);
    if (op == "rescale") return stream.rescale(exchange);
    if (op == "shuffle") return stream.shuffle(exchange);
    if (op == "broadcast") return stream.broadcast(exchange);
    if (op == "global") return stream.global(exchange);
    if (op == "custom") return stream.partition_custom(std::modulus<>{}, exchange);
    if (op != "union") throw Error("unknown op " + op);
    for (std::size_t other = 1; other < call["in"].size(); ++other) stream = stream.union_with(input(call, other));
    return stream;
  }

  static Exchange exchange_of(const Json& call) {
    return call.value("exchangeMode", "") == "BATCH" ? Exchange(ResultType::blocking) : std::nullopt;
  }

  [[nodiscard]] const Numbers& input(const Json& call, std::size_t which = 0) const {
    return results_.at(call.at("in").at(which)).stream.value();
  }

  Environment env_;
  std::vector<Result> results_;
  std::vector<std::size_t> node_calls_;
};

void describe_in_post_order(const Program& program, const ChainSpec& chain, std::size_t at, Json& operators) {
  for (const OperatorLink& link : chain[at].links) {
    if (link.chained) describe_in_post_order(program, chain, link.target, operators);
  }
  operators.push_back({{"call", program.call_of(chain[at].node)}, {"id", chain[at].id.hex()}});
  if (chain[at].user_id) operators.back()["uidHash"] = chain[at].user_id->hex();
}

Json describe_vertices(const Program& program, const JobGraph& job) {
  Json vertices = Json::array();
  for (const JobVertex& vertex : job.vertices) {
    vertices.push_back({{"id", vertex.id.hex()},
                        {"name", vertex.name},
                        {"parallelism", vertex.parallelism},
                        {"maxParallelism", vertex.max_parallelism.value_or(-1)},
                        {"slotSharingGroup", vertex.slot_sharing_group},
                        {"slotSet", vertex.slot_set}});
    describe_in_post_order(program, *vertex.chain, 0, vertices.back()["operators"]);
  }
  return vertices;
}

Json describe_edges(const JobGraph& job) {
  Json edges = Json::array();
  for (const JobEdge& edge : job.edges) {
    const auto is_second = [&](std::size_t input) { return job.edges[input].input == 1; };
    const bool two_inputs = std::ranges::any_of(job.vertices[edge.consumer].inputs, is_second);
    edges.push_back({{"from", edge.data_set.producer},
                     {"to", edge.consumer},
                     {"input", two_inputs ? edge.input + 1 : 0},
                     {"ship", name_of(edge.partitioning.strategy)},
                     {"pattern", edge.pattern == DistributionPattern::pointwise ? "POINTWISE" : "ALL_TO_ALL"},
                     {"result", name_of(edge.data_set.result_type)}});
  }
  const auto order = [](const Json& edge) { return std::tie(edge["from"], edge["to"], edge["input"], edge["ship"]); };
  std::stable_sort(edges.begin(), edges.end(), [&](const Json& a, const Json& b) { return order(a) < order(b); });
  return edges;
}

const char* name_of_error(GraphError::Kind kind) {
  constexpr std::array names{"forward_parallelism", "duplicate_uid", "repartition_keyed",
                             "bad_uid_hash",        "no_operators",  "other"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace

Outcome run_job_graph_case(const Json& test) {
  Json expected = test.at("expected");
  expected.erase("message");
  try {
    const Program program(test.at("program"));
    const JobGraph job = program.job_graph();
    return {{{"vertices", describe_vertices(program, job)}, {"edges", describe_edges(job)}}, expected};
  } catch (const GraphError& error) {
    return {{{"error", name_of_error(error.kind)}}, expected};
  }
}

}  // namespace weir::conformance
