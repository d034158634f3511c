#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/graph/stream_graph.hpp>
#include <weir/sql/planner/context.hpp>
#include <weir/sql/planner/plan_tools.hpp>

namespace weir::planner {

/// In place of a number: the parallelism of the graph, which may then be changed without planning again.
inline constexpr int job_parallelism = 0;

/// The kinds of row that a stage can give beside +I.
struct ChangelogMode {
  bool update_before = false;
  bool update_after = false;
  bool deletes = false;

  [[nodiscard]] bool append_only() const { return !update_after && !deletes; }
  [[nodiscard]] std::string to_string() const;  ///< As Flink spells it: "I,UB,UA,D".
};

struct StageInput {
  std::size_t stage = 0;
  int port = 0;  ///< 0, or 1 for the right input of a join.
  ShipStrategy strategy = ShipStrategy::forward;
  Columns keys;  ///< For hash.
  std::string key_names;
  /// Even in batch mode, the consumer gets rows as they are made.
  bool pipelined = false;
};

/// How much an operator has to remember.
enum class StateSize : std::uint8_t {
  none,
  bounded,    ///< By time, by a time to live, or by a constant.
  unbounded,  ///< It grows for as long as new keys or rows come.
};

/// The origin of a table whose rows come from a node of a StreamGraph, as ColumnBatches of its physical columns.
/// That node's watermarks are the table's.
struct StreamOrigin : TableOrigin {
  std::shared_ptr<const StreamGraph> graph;  ///< Empty once its job has been executed.
  NodeId node = 0;
  bool insert_only = true;
  bool bounded = true;
};

/// One operator of a job.
struct Stage {
  std::string name;
  std::string details;
  OperatorLogic logic;
  std::vector<StageInput> inputs;
  int parallelism = 1;
  ChangelogMode changelog;
  StateSize state = StateSize::none;
  std::string uid;  ///< Empty if it has no state.
  /// Set if its one input is a node that must already be in the graph that the plan is added to.
  std::optional<StreamOrigin> origin;

  /// Its name in the job's graph, metrics and errors.
  [[nodiscard]] std::string title() const;
};

struct PhysicalPlan {
  std::vector<Stage> stages;       ///< Each after its inputs.
  std::vector<std::size_t> roots;  ///< For each logical plan, its sink, or for a query, the stage that gives its rows.
  std::optional<std::size_t> event_time;  ///< The first such column of a query.
};

/// Optimises the plans of one job, and chooses their operators. Throws ConfigError for what cannot be run.
[[nodiscard]] PhysicalPlan plan_job(const Plans& roots, const Context& context);

/// Adds the stages to the graph, and gives the node of each root.
std::vector<NodeId> add_to_graph(const PhysicalPlan& plan, StreamGraph& graph);

/// The stages as trees, from each root down to the tables, with their changelog modes and any unbounded state.
[[nodiscard]] std::string explain(const PhysicalPlan& plan);

}  // namespace weir::planner
