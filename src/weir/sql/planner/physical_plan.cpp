#include <algorithm>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <weir/sql/planner/physical_plan.hpp>
#include <weir/sql/planner/rewrites.hpp>
#include <weir/sql/planner/stage_builder.hpp>
#include <weir/table/partitioning.hpp>
#include <weir/table/utf8.hpp>

namespace weir::planner {
namespace {

/// An operator's name appears in errors and in its chain's name, so a long definition is cut short.
constexpr std::size_t max_name_details = 160;

class Explainer {
 public:
  explicit Explainer(const PhysicalPlan& plan)
      : plan_(plan), readers_(plan.stages.size()), labels_(plan.stages.size()) {
    for (const std::size_t root : plan.roots) ++readers_[root];
    for (const Stage& stage : plan.stages) {
      for (const StageInput& input : stage.inputs) ++readers_[input.stage];
    }
  }

  std::string run() {
    for (const std::size_t root : plan_.roots) {
      if (!text_.empty()) text_ += '\n';
      write_stage(root, "", "");
    }
    return text_;
  }

 private:
  /// `lead` starts the stage's own line, and `indent` each line below it.
  void write_stage(std::size_t index, const std::string& lead, const std::string& indent) {
    const Stage& stage = plan_.stages[index];
    if (labels_[index] != 0) {
      text_ += fmt::format("{}Reused(id={})\n", lead, labels_[index]);
      return;
    }
    text_ += fmt::format("{}{}({}{}changelogMode=[{}])", lead, stage.name, stage.details,
                         stage.details.empty() ? "" : ", ", stage.changelog.to_string());
    if (readers_[index] > 1) text_ += fmt::format(" (id={})", labels_[index] = ++last_label_);
    text_ += stage.state == StateSize::unbounded ? " [state grows without bound]\n" : "\n";
    for (const StageInput& input : stage.inputs) {
      const bool last = &input == &stage.inputs.back();
      write_input(input, indent + (last ? "+- " : ":- "), indent + (last ? "   " : ":  "));
    }
  }

  void write_input(const StageInput& input, const std::string& lead, const std::string& indent) {
    if (input.strategy == ShipStrategy::forward) return write_stage(input.stage, lead, indent);
    const std::string distribution = input.strategy == ShipStrategy::hash     ? "hash" + input.key_names
                                     : input.strategy == ShipStrategy::global ? "single"
                                                                              : "rebalance";
    text_ += fmt::format("{}Exchange(distribution=[{}])\n", lead, distribution);
    write_stage(input.stage, indent + "+- ", indent + "   ");
  }

  const PhysicalPlan& plan_;
  std::vector<int> readers_;
  std::vector<int> labels_;
  int last_label_ = 0;
  std::string text_;
};

}  // namespace

std::string ChangelogMode::to_string() const {
  return fmt::format("I{}{}{}", update_before ? ",UB" : "", update_after ? ",UA" : "", deletes ? ",D" : "");
}

std::string Stage::title() const {
  if (details.size() <= max_name_details) return fmt::format("{}({})", name, details);
  std::size_t cut = max_name_details;
  while (is_continuation(details[cut])) --cut;
  return fmt::format("{}({}...)", name, std::string_view(details).substr(0, cut));
}

PhysicalPlan plan_job(const Plans& roots, const Context& context) {
  return StageBuilder(context).build(optimize(roots, context));
}

std::vector<NodeId> add_to_graph(const PhysicalPlan& plan, StreamGraph& graph) {
  const auto node_of = [first = graph.nodes.size()](std::size_t stage) { return static_cast<NodeId>(first + stage); };
  for (const Stage& stage : plan.stages) {
    StreamNode node{
        .name = stage.title(),
        .logic = stage.logic,
        .parallelism = stage.parallelism != job_parallelism ? std::optional(stage.parallelism) : std::nullopt,
        .uid = stage.uid};
    if (stage.origin) node.inputs.push_back({.from = stage.origin->node});
    for (const StageInput& input : stage.inputs) {
      const bool hashed = input.strategy == ShipStrategy::hash;
      node.inputs.push_back(
          {.from = node_of(input.stage),
           .input = input.port,
           .partitioning = hashed ? hash_partitioning(input.keys) : Partitioning{input.strategy},
           .result_type = input.pipelined ? std::optional(ResultType::pipelined_bounded) : std::nullopt});
    }
    graph.add(std::move(node));
  }
  std::vector<NodeId> roots(plan.roots.size());
  std::ranges::transform(plan.roots, roots.begin(), node_of);
  return roots;
}

std::string explain(const PhysicalPlan& plan) { return Explainer(plan).run(); }

}  // namespace weir::planner
