#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <weir/actors/job_status.hpp>
#include <weir/graph/job_graph.hpp>
#include <weir/operators/metrics.hpp>

namespace weir {

/// The figures of each deployed subtask, by vertex and subtask.
using JobSample = std::map<std::pair<int, int>, TaskSample>;

[[nodiscard]] JobSample sample_job(const JobStatus& status);

/// Turns a job's metrics into the few things that its user has to know, in plain words. It says each thing once, or for
/// a figure, again whenever that has doubled.
class JobWatcher {
 public:
  /// An input is called idle once it has given no row for this long while another has.
  static constexpr Duration idle_patience = std::chrono::seconds(10);
  /// State that grows without bound is not worth a word below this size.
  static constexpr std::uint64_t notable_state_bytes = std::uint64_t{64} << 20U;

  /// `growing_operators` are the names of those whose state has no bound.
  JobWatcher(const JobGraph& graph, std::set<std::string> growing_operators);

  [[nodiscard]] std::vector<std::string> observe(const JobSample& sample, Nanos now);
  [[nodiscard]] std::vector<std::string> conclude(const JobResult& result);
  [[nodiscard]] std::uint64_t rows_read(const JobSample& sample) const;

 private:
  struct Input {
    std::uint64_t rows = 0;
    Nanos last_row{};
    bool reported = false;
  };

  void find_idle_inputs(const JobSample& sample, Nanos now, std::vector<std::string>& notices);
  /// Whether `figure` is at least `least`, and twice what was last reported under `name`.
  bool is_news(const std::string& name, std::uint64_t figure, std::uint64_t least);

  bool bounded_;
  std::set<int> sources_;
  std::set<int> timed_sources_;  ///< Those whose watermark stops when their rows do.
  std::set<std::string> growing_operators_;
  std::map<std::pair<int, int>, Input> inputs_;
  std::map<std::string, std::uint64_t> reported_;
  bool concluded_ = false;
};

}  // namespace weir
