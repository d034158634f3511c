#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <weir/actors/cluster_context.hpp>
#include <weir/actors/job_record.hpp>
#include <weir/actors/simulation/simulated_disk.hpp>
#include <weir/actors/simulation/simulated_runtime.hpp>

namespace weir {

/// A machine in virtual time, on which a cluster can be started, killed and started again. Nothing happens but within
/// run_until.
class SimulatedCluster {
 public:
  explicit SimulatedCluster(std::uint64_t seed) : disk(memory), runtime(seed, disk) {}
  SimulatedCluster(const SimulatedCluster&) = delete;
  SimulatedCluster& operator=(const SimulatedCluster&) = delete;
  ~SimulatedCluster() { kill_process(); }

  /// Starts a JobManager and a standby. Requires that no process is running.
  void start_process(const Configuration& configuration);
  /// As `kill -9` does. Whoever holds a JobRecord holds its locks, and must let go of it.
  void kill_process();
  /// Starts another standby in its place.
  void kill_leader();

  /// Runs events until `done`. False if `limit` of virtual time passed first.
  bool run_until(const std::function<bool()>& done, Nanos limit);

  [[nodiscard]] ClusterContext& context() { return *context_; }
  [[nodiscard]] std::optional<ClusterNode> leader() const;
  /// A slot that is still taken or a job's actor that still lives, in words. Empty if there is neither.
  [[nodiscard]] std::string leftover() const;

  MemoryFileSystem memory;
  SimulatedDisk disk;
  SimulatedRuntime runtime;

 private:
  std::optional<ClusterContext> context_;
};

}  // namespace weir
