#include <algorithm>

#include <weir/actors/simulation.hpp>
#include <weir/actors/simulation/inspection.hpp>
#include <weir/actors/simulation/trial.hpp>
#include <weir/operators/metrics.hpp>

namespace weir {

/// Holds trials to the output of the runs without faults. A verdict depends on the seed alone, not on earlier seeds.
class Simulation::Judge {
 public:
  Judge(std::function<SimulatedJob()> make_job, SimulationOptions options)
      : make_job_(std::move(make_job)), options_(std::move(options)) {
    if (options_.max_parallelism < 1) throw ConfigError("a simulation's parallelism must be at least 1.");
  }

  SimulationReport judge(TrialPlan plan) {
    if (!reference_) reference_ = find_reference();
    if (!reference_->passed()) return *reference_;

    plan.scale = scale_;
    SimulationReport report = attempt(plan);
    if (!report.passed() || report.output == reference_->output) return report;

    // The faults may be innocent: look harder for a run that differs without them.
    if (!second_opinion_) second_opinion_ = compare_calm_runs(first_calm_runs, 40, *reference_);
    const SimulationReport same_seed = compare_calm_runs(plan.seed, 1, *reference_);
    const SimulationReport& calm = same_seed.passed() ? *second_opinion_ : same_seed;
    report.verdict = calm.passed() ? SimulationReport::Verdict::failed : calm.verdict;
    report.problem = calm.passed() ? "the output differs from that of a run without faults: " +
                                         describe_difference(reference_->output, report.output)
                                   : calm.problem;
    return report;
  }

 private:
  static constexpr std::uint64_t first_calm_runs = 6;
  /// About how many batches the busiest operator should see: enough for faults to fall between them.
  static constexpr std::uint64_t batches_in_a_run = 16;

  SimulationReport attempt(const TrialPlan& plan) { return Trial(make_job_(), options_, plan).run(); }

  SimulationReport calm_attempt(std::uint64_t seed, bool varied) {
    SimulationReport report = attempt({.seed = seed, .scale = scale_, .varied = varied});
    if (!report.passed()) report.problem = "even without faults, " + report.problem;
    return report;
  }

  /// The first run counts the rows, and the second takes the time at the size of batch that suits them.
  SimulationReport find_reference() {
    SimulationReport report = calm_attempt(0, false);
    if (!report.passed()) return report;
    std::uint64_t rows = 0;
    for (const TaskStatus& task : report.result.tasks) {
      for (const OperatorSample& sample : task.metrics->sample({}).operators) rows = std::max(rows, sample.records_out);
    }
    scale_.batch_rows = static_cast<std::int64_t>(std::clamp<std::uint64_t>(rows / batches_in_a_run, 1, 1024));

    SimulationReport timed = calm_attempt(0, false);
    if (!timed.passed()) return timed;
    scale_.duration = timed.result.runtime;
    return compare_calm_runs(0, first_calm_runs, report);
  }

  /// Returns `reference` if they all agree with it.
  SimulationReport compare_calm_runs(std::uint64_t first_seed, std::uint64_t count, const SimulationReport& reference) {
    for (std::uint64_t run = 0; run < count; ++run) {
      SimulationReport report = calm_attempt(first_seed + run, true);
      if (!report.passed()) return report;
      if (report.output == reference.output) continue;
      report.verdict = SimulationReport::Verdict::order_dependent;
      report.problem =
          "the job's answer depends on the order in which records arrive, or on its parallelism. Between two runs "
          "without faults, " +
          describe_difference(reference.output, report.output);
      return report;
    }
    return reference;
  }

  std::function<SimulatedJob()> make_job_;
  SimulationOptions options_;
  JobScale scale_;
  std::optional<SimulationReport> reference_;
  std::optional<SimulationReport> second_opinion_;
};

Simulation::Simulation(std::function<SimulatedJob()> make_job, SimulationOptions options)
    : judge_(std::make_unique<Judge>(std::move(make_job), std::move(options))) {}

Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

SimulationReport Simulation::run(std::uint64_t seed) { return judge_->judge({.seed = seed, .seeded_faults = true}); }

SimulationReport Simulation::run(const std::vector<ScriptedFault>& script, std::uint64_t seed) {
  return judge_->judge({.seed = seed, .varied = false, .script = script});
}

}  // namespace weir
