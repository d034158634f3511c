#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <weir/api/job_draft.hpp>
#include <weir/api/stream.hpp>
#include <weir/connectors/files/line_source.hpp>
#include <weir/graph/job_graph.hpp>

namespace weir::detail {
namespace {

constexpr std::string_view source_prefix = "Source: ";
constexpr std::string_view sink_prefix = "Sink: ";

void check_subtask_count(const char* what, int count, const StreamNode& node) {
  if (count < 1 || count > max_key_groups) {
    throw ConfigError(
        fmt::format("the {} of '{}' must be between 1 and {}, but is {}", what, node.name, max_key_groups, count));
  }
}

}  // namespace

Stream::Stream(std::shared_ptr<JobDraft> job, std::vector<StreamEdge> edges, Kind kind)
    : job_(std::move(job)), edges_(std::move(edges)), kind_(kind) {}

Stream Stream::source(std::shared_ptr<JobDraft> job, const std::string& name, OperatorLogic logic) {
  const Stream nothing(std::move(job), {}, Kind::other);
  return nothing.add({.name = std::string(source_prefix) + name, .logic = std::move(logic)});
}

JobDraft& Stream::job() const {
  if (job_->submitted) {
    throw ConfigError("this stream belongs to a job that has been executed. Start the next job from a new source.");
  }
  return *job_;
}

void Stream::require_same_job(const Stream& other) const {
  if (&job() != &other.job()) throw ConfigError("streams of two Environments cannot be combined. Use one for the job.");
}

Stream Stream::output_of(std::shared_ptr<JobDraft> job, NodeId node) {
  return {std::move(job), {StreamEdge{.from = node}}, Kind::operator_output};
}

Stream Stream::add(StreamNode node) const { return output_of(job_, job().graph.add(std::move(node))); }

Stream Stream::transform(std::string name, OperatorFactory make, const Stream* second) const {
  StreamNode node{.name = std::move(name), .logic = {.make = std::move(make)}, .inputs = edges_};
  if (second != nullptr) {
    require_same_job(*second);
    for (const StreamEdge& edge : second->edges_) node.inputs.emplace_back(edge).input = 1;
  }
  return add(std::move(node));
}

Stream Stream::transform_in_place(std::string name, OperatorFactory make) const {
  Stream result = transform(std::move(name), std::move(make));
  std::vector<StreamNode>& nodes = job().graph.nodes;
  nodes.back().parallelism = nodes[edges_.front().from].parallelism;
  return result;
}

Stream Stream::sink(const std::string& name, OperatorLogic logic) const {
  Stream result = add({.name = std::string(sink_prefix) + name, .logic = std::move(logic), .inputs = edges_});
  job().sinks.insert(result.edges_.front().from);
  return result;
}

Stream Stream::print(LineWriter writer, PrintOptions options) const {
  const std::string name = options.standard_error ? "Print to Std. Err" : "Print to Std. Out";
  if (!job().printed_lines) return sink(name, make_print_sink(std::move(writer), std::move(options)));
  return sink(name, job().printed_lines->sink([writer = std::move(writer)](const Batch& batch) {
    TextBuffer text;
    writer(batch, text);
    std::string_view lines = text.view();
    return take_lines(lines, true, static_cast<std::size_t>(std::ranges::count(lines, '\n')));
  }));
}

Stream Stream::partitioned(const Partitioning& partitioning, std::optional<ResultType> exchange) const {
  const bool by_key = partitioning.strategy == ShipStrategy::hash;
  if (kind_ == Kind::keyed && !by_key) {
    throw GraphError(GraphError::Kind::repartition_keyed,
                     fmt::format("a keyed stream cannot be partitioned by {}, as its records must go where their key's "
                                 "state is. Remove that call or the key_by before it.",
                                 name_of(partitioning.strategy)));
  }
  Stream result(job_, edges_, by_key ? Kind::keyed : Kind::other);
  for (StreamEdge& edge : result.edges_) {
    // As in Flink, the last of several partitioners decides where records go, and the first how they are exchanged.
    if (!edge.partitioning) edge.result_type = exchange;
    edge.partitioning = partitioning;
  }
  return result;
}

Stream Stream::united(const Stream& other) const {
  require_same_job(other);
  Stream result(job_, edges_, Kind::other);
  result.edges_.insert(result.edges_.end(), other.edges_.begin(), other.edges_.end());
  return result;
}

Stream Stream::side_output(const std::string& name) const {
  std::ignore = node("get_side_output");
  if (name.empty()) throw ConfigError("an OutputTag needs a name");
  return {job_, {StreamEdge{.from = edges_.front().from, .side_output = name}}, Kind::other};
}

bool Stream::is_broadcast() const {
  return std::ranges::all_of(edges_, [](const StreamEdge& edge) {
    return edge.partitioning && edge.partitioning->strategy == ShipStrategy::broadcast;
  });
}

StreamNode& Stream::node(const char* setting) const {
  if (kind_ != Kind::operator_output) {
    throw ConfigError(fmt::format(
        "{} applies to an operator, but this stream comes from key_by, a partitioner, a union or a side output. "
        "Call it straight after the source, transformation or sink.",
        setting));
  }
  return job().graph.nodes[edges_.front().from];
}

void Stream::set_name(const std::string& name) const {
  StreamNode& named = node("name");
  const bool is_sink = job().sinks.contains(edges_.front().from);
  named.name = std::string(named.logic.source ? source_prefix : is_sink ? sink_prefix : "") + name;
}

void Stream::set_parallelism(int parallelism) const {
  StreamNode& changed = node("set_parallelism");
  check_subtask_count("parallelism", parallelism, changed);
  if (parallelism > 1 && job().non_parallel.contains(edges_.front().from)) {
    throw ConfigError(
        fmt::format("'{}' runs as a single subtask, so its parallelism cannot be {}. "
                    "Set the parallelism of the operators after it.",
                    changed.name, parallelism));
  }
  changed.parallelism = parallelism;
}

void Stream::set_max_parallelism(int key_groups) const {
  StreamNode& changed = node("set_max_parallelism");
  check_subtask_count("maximum parallelism", key_groups, changed);
  changed.max_parallelism = key_groups;
}

void Stream::set_uid(std::string uid) const {
  StreamNode& changed = node("uid");
  if (uid.empty()) throw ConfigError(fmt::format("the uid of '{}' cannot be empty", changed.name));
  changed.uid = std::move(uid);
}

void Stream::set_uid_hash(std::string hash) const {
  StreamNode& changed = node("uid_hash");
  if (!Id128::parse(hash)) {
    throw GraphError(
        GraphError::Kind::bad_uid_hash,
        fmt::format("the uid_hash of '{}' must be 32 hexadecimal digits, but is '{}'", changed.name, hash));
  }
  changed.uid_hash = std::move(hash);
}

void Stream::set_resources(Resources minimum, Resources preferred) const {
  StreamNode& changed = node("set_resources");
  const bool fits =
      0 <= minimum.cpu_cores && minimum.cpu_cores <= preferred.cpu_cores && minimum.heap_bytes <= preferred.heap_bytes;
  if (!fits) {
    throw ConfigError(
        fmt::format("the minimum resources of '{}' must lie between zero and its preferred resources", changed.name));
  }
  changed.min_resources = minimum;
  changed.preferred_resources = preferred;
}

void Stream::set_managed_memory_weight(int weight) const {
  StreamNode& changed = node("set_managed_memory_weight");
  if (weight < 0) throw ConfigError(fmt::format("the managed memory weight of '{}' cannot be negative", changed.name));
  changed.logic.managed_memory_weight = weight;
}

Stream Stream::non_parallel() const {
  set_parallelism(1);
  job().non_parallel.insert(edges_.front().from);
  return *this;
}

}  // namespace weir::detail
