#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/connectors/console/print_sink.hpp>
#include <weir/graph/stream_graph.hpp>

namespace weir::detail {

struct JobDraft;

/// A stream without its type: the edges that an operator which reads it would get. All of the API's work on the graph
/// is done here, once, and not in templates.
class Stream {
 public:
  [[nodiscard]] static Stream source(std::shared_ptr<JobDraft> job, const std::string& name, OperatorLogic logic);

  /// The output of a node that a front end, such as SQL, has added to the job's graph itself.
  [[nodiscard]] static Stream output_of(std::shared_ptr<JobDraft> job, NodeId node);
  [[nodiscard]] const std::shared_ptr<JobDraft>& draft() const { return job_; }

  /// Adds an operator that reads this stream, and `second` too if it is given.
  [[nodiscard]] Stream transform(std::string name, OperatorFactory make, const Stream* second = nullptr) const;
  /// The same, at the parallelism of the operator before, so that it sees each subtask's records in order.
  [[nodiscard]] Stream transform_in_place(std::string name, OperatorFactory make) const;
  [[nodiscard]] Stream sink(const std::string& name, OperatorLogic logic) const;
  [[nodiscard]] Stream print(LineWriter writer, PrintOptions options) const;

  [[nodiscard]] Stream partitioned(const Partitioning& partitioning, std::optional<ResultType> exchange) const;
  [[nodiscard]] Stream united(const Stream& other) const;
  [[nodiscard]] Stream side_output(const std::string& name) const;
  [[nodiscard]] bool is_broadcast() const;

  /// The operator whose main output this is. Throws ConfigError, naming `setting`, if there is none.
  [[nodiscard]] StreamNode& node(const char* setting) const;
  void set_name(const std::string& name) const;
  void set_parallelism(int parallelism) const;
  void set_max_parallelism(int key_groups) const;
  void set_uid(std::string uid) const;
  void set_uid_hash(std::string hash) const;
  void set_resources(Resources minimum, Resources preferred) const;
  void set_managed_memory_weight(int weight) const;
  /// Gives the operator one subtask, and refuses any more.
  [[nodiscard]] Stream non_parallel() const;

 private:
  enum class Kind { operator_output, keyed, other };

  Stream(std::shared_ptr<JobDraft> job, std::vector<StreamEdge> edges, Kind kind);
  [[nodiscard]] Stream add(StreamNode node) const;
  [[nodiscard]] JobDraft& job() const;
  void require_same_job(const Stream& other) const;

  std::shared_ptr<JobDraft> job_;
  std::vector<StreamEdge> edges_;
  Kind kind_;
};

}  // namespace weir::detail
