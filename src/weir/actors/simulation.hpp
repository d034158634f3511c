#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weir/actors/job_status.hpp>
#include <weir/core/time.hpp>
#include <weir/graph/stream_graph.hpp>

namespace weir {

/// Something that goes wrong. Whatever is left unset, the seed chooses.
struct Fault {
  enum class Kind : std::uint8_t {
    fail_task,
    kill_task_manager,
    freeze_task_manager,
    cut_off_task_manager,
    kill_leader,
    freeze_leader,  ///< It wakes up deposed, and does not know it.
    cut_off_leader,
    lose_messages,
    delay_messages,
    slow_disk,
    fill_disk,
    fail_one_write,
    kill_process,  ///< The job is then resumed from its checkpoint folder, perhaps rescaled.
    cut_power,     ///< Likewise, and what was not synced is lost or torn.
    take_savepoint,
    rescale,  ///< Stops with a savepoint, and resumes from it.
  };
  static constexpr int kinds = static_cast<int>(Kind::rescale) + 1;

  Kind kind = Kind::fail_task;
  std::optional<int> task_manager;
  std::optional<Nanos> duration;
  /// At which to resume.
  std::optional<int> parallelism;
};

/// When a scripted fault strikes: at the first line of the trace that ends in `event`, or else `delay` after the start.
struct When {
  [[nodiscard]] static When after(Nanos delay) { return {.delay = delay}; }
  [[nodiscard]] static When triggering(CheckpointId id) { return of("triggers", id); }
  /// A subtask has the barrier from some of its inputs, and not from all.
  [[nodiscard]] static When aligning(CheckpointId id) { return of("is aligning", id); }
  [[nodiscard]] static When storing(CheckpointId id) { return of("stores", id); }
  /// The checkpoint exists, and its output is not yet committed.
  [[nodiscard]] static When committing(CheckpointId id) { return of("commits", id); }
  [[nodiscard]] static When completed(CheckpointId id) { return of("has completed", id); }

  std::string event;
  Nanos delay{};

 private:
  static When of(const std::string& verb, CheckpointId id) { return {verb + " checkpoint " + std::to_string(id)}; }
};

struct ScriptedFault {
  Fault fault;
  When when;
};

/// A job, made afresh for one run.
struct SimulatedJob {
  StreamGraph graph;
  /// What it has committed outside the file system, as lines in any order. May be left out.
  std::function<std::vector<std::string>()> output;
};

struct SimulationOptions {
  /// The seed draws `parallelism.default` from 1 up to this. A scripted run starts at this.
  int max_parallelism = 3;
  /// Files on the simulated disk, by path. A job can also read the machine's files, but never changes them.
  std::map<std::string, std::string> files;
  bool trace = false;
};

struct SimulationReport {
  enum class Verdict {
    passed,
    failed,
    /// Runs without faults disagree, so there is no right answer to hold a run to.
    order_dependent,
  };

  [[nodiscard]] bool passed() const { return verdict == Verdict::passed; }

  Verdict verdict = Verdict::passed;
  std::string problem;
  /// The timeline, if the options ask for it. One seed always gives the same bytes.
  std::string trace;
  /// Sorted. Each line of a file that the job wrote is there as "folder: line".
  std::vector<std::string> output;
  std::vector<Fault::Kind> faults;
  /// Of the last process to run the job.
  JobResult result;
};

/// Runs the real actors and a real job on one thread, with a virtual clock, a virtual disk, and faults.
///
/// A run passes if the job ends once the faults stop, its committed output is that of a run without faults, and no
/// slot, actor or file is left over. The job must be bounded. See docs/simulation.md.
///
///     weir::Simulation simulation(make_job);
///     for (int seed = 0; seed < 1000; ++seed) CHECK(simulation.run(seed).passed());
class Simulation {
 public:
  explicit Simulation(std::function<SimulatedJob()> make_job, SimulationOptions options = {});
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// The seed chooses the cluster, the timing and the faults. Throws ConfigError if the job cannot be simulated.
  [[nodiscard]] SimulationReport run(std::uint64_t seed);
  /// These faults and no others, on TaskManagers of one slot each. It fails if one of the moments never comes.
  [[nodiscard]] SimulationReport run(const std::vector<ScriptedFault>& script, std::uint64_t seed = 0);

 private:
  class Judge;
  std::unique_ptr<Judge> judge_;
};

}  // namespace weir
