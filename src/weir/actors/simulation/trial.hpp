#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/actors/simulation.hpp>
#include <weir/actors/simulation/simulated_cluster.hpp>

namespace weir {

/// How big a job is, so that checkpoints, heartbeats and faults can be made to fall within it.
struct JobScale {
  Nanos duration = std::chrono::seconds(10);
  std::int64_t batch_rows = 1024;
};

struct TrialPlan {
  std::uint64_t seed = 0;
  JobScale scale;
  /// Whether the seed also chooses the cluster and the parallelism.
  bool varied = true;
  bool seeded_faults = false;
  std::vector<ScriptedFault> script;
};

/// One run of a job in a SimulatedCluster. It plays the operator too, who starts the job again when its process dies.
class Trial {
 public:
  Trial(SimulatedJob job, const SimulationOptions& options, TrialPlan plan);
  ~Trial();

  /// Makes every check but that of the output, which needs another run to compare with.
  [[nodiscard]] SimulationReport run();

 private:
  void configure();
  void start_job(const std::string& recovery_path, std::optional<int> parallelism);
  [[nodiscard]] JobGraph build(int parallelism) const;
  [[nodiscard]] Configuration cluster_for(const JobGraph& graph);
  [[nodiscard]] std::string run_to_end();
  void resume();

  void plan_next_fault();
  void schedule_next_fault(bool once_running);
  void arm(int most_events);
  void hear(std::string_view author, std::string_view event);
  void trace(std::string_view author, std::string_view event);
  void strike(const Fault& fault);
  void strike_node(const Fault& fault, Nanos duration);
  void impair(const Fault& fault, Nanos duration);
  void end_process(const Fault& fault);
  void ask_for_savepoint(const Fault& fault);
  [[nodiscard]] Nanos up_to(Nanos most) { return Nanos(random_.between(0, most.count())); }

  SimulatedJob job_;
  const SimulationOptions& options_;
  TrialPlan plan_;
  Random random_;
  SimulatedCluster cluster_;
  SimulationReport report_;
  Nanos heartbeat_{};
  int parallelism_ = 0;
  std::shared_ptr<JobRecord> record_;

  int faults_to_come_ = 0;
  std::optional<Fault> next_fault_;
  /// Above 0 once its time has come. It then waits for lines of the trace, to fall between two steps of a protocol.
  int events_until_strike_ = 0;
  /// When the last fault so far is over.
  Nanos calm_at_{};
  std::optional<int> resume_at_parallelism_;
  SnapshotRequestPtr stop_;
  bool savepoint_holds_output_ = false;
};

}  // namespace weir
