#include <algorithm>
#include <utility>

#include <weir/actors/messages.hpp>
#include <weir/actors/simulation/trial.hpp>

namespace weir {
namespace {

std::string in_milliseconds(Nanos duration) {
  return fmt::format("{} ms", std::chrono::ceil<Duration>(duration).count());
}

bool is_about_to_finish(const JobStatus& job) {
  return std::ranges::count(job.tasks, TaskState::finished, &TaskStatus::state) + 1 >= std::ssize(job.tasks);
}

}  // namespace

/// Some faults come while the last is still being mended, and most once the job has had time to get going again.
void Trial::plan_next_fault() {
  if (faults_to_come_ == 0) return;
  --faults_to_come_;
  next_fault_ = {.kind = static_cast<Fault::Kind>(random_.below(Fault::kinds))};
  cluster_.runtime.schedule({}, [this, once_running = random_.chance(0.7)] { schedule_next_fault(once_running); });
}

void Trial::schedule_next_fault(bool once_running) {
  if (is_terminal(record_->state())) return;
  if (once_running && std::ranges::count(record_->status().tasks, TaskState::running, &TaskStatus::state) == 0) {
    return cluster_.runtime.schedule(heartbeat_ / 4, [this] { schedule_next_fault(true); });
  }
  cluster_.runtime.schedule(up_to(plan_.scale.duration * 2 / (faults_to_come_ + 2)), [this] { arm(12); });
}

void Trial::arm(int most_events) {
  if (events_until_strike_ == 0) events_until_strike_ = static_cast<int>(random_.between(1, most_events));
}

void Trial::hear(std::string_view author, std::string_view event) {
  if (cluster_.disk.process_is_dead) return;
  // A run that is quicker than expected must not end without a fault.
  if (report_.faults.empty() && event.ends_with("to FINISHED") && next_fault_ && is_about_to_finish(record_->status()))
    arm(8);
  if (next_fault_ && events_until_strike_ > 0 && --events_until_strike_ == 0) {
    strike(*std::exchange(next_fault_, std::nullopt));
    plan_next_fault();
    if (cluster_.disk.process_is_dead) return;
  }
  trace(author, event);
  for (ScriptedFault& entry : plan_.script) {
    if (entry.when.event.empty() || !event.ends_with(entry.when.event)) continue;
    entry.when.event.clear();
    strike(entry.fault);
  }
}

/// This may be in the middle of an actor's turn. A process can die there; all else waits until the turn is over.
void Trial::strike(const Fault& fault) {
  using enum Fault::Kind;
  if (cluster_.disk.process_is_dead || is_terminal(record_->state())) return;
  report_.faults.push_back(fault.kind);
  if (fault.kind == kill_process || fault.kind == cut_power) return end_process(fault);
  const Nanos duration = fault.duration.value_or(up_to(8 * heartbeat_));
  if (fault.kind >= lose_messages && fault.kind <= fail_one_write) return impair(fault, duration);
  cluster_.runtime.schedule({}, [=, this] {
    fault.kind == rescale || fault.kind == Fault::Kind::take_savepoint ? ask_for_savepoint(fault)
                                                                       : strike_node(fault, duration);
  });
}

void Trial::strike_node(const Fault& fault, Nanos duration) {
  using enum Fault::Kind;
  SimulatedRuntime& runtime = cluster_.runtime;
  if (fault.kind == fail_task) {
    const std::vector<Address> subtasks = runtime.live_subtasks();
    if (subtasks.empty()) return;
    trace("FAULT", "a subtask throws");
    return post(subtasks[random_.below(subtasks.size())], CommandTask{.command = FailTask{"a simulated fault"}});
  }

  const bool hits_leader = fault.kind >= kill_leader;
  std::optional<ClusterNode> node = hits_leader ? cluster_.leader() : std::nullopt;
  if (const auto managers = runtime.live_nodes(ClusterNode::Role::task_manager); !hits_leader && !managers.empty()) {
    node = managers[random_.below(managers.size())];
    node->index = fault.task_manager.value_or(node->index);
  }
  if (!node) return;
  const std::string victim = fmt::format("{} {}", hits_leader ? "JobManager" : "TaskManager", node->index);
  if (fault.kind == kill_leader || fault.kind == kill_task_manager) {
    trace("FAULT", victim + " dies");
    return hits_leader ? cluster_.kill_leader() : runtime.kill(*node);
  }
  const bool freezes = fault.kind == freeze_leader || fault.kind == freeze_task_manager;
  trace("FAULT", fmt::format("{} {} for {}", victim, freezes ? "freezes" : "is cut off", in_milliseconds(duration)));
  freezes ? runtime.freeze(*node, duration) : runtime.cut_off(*node, duration);
  calm_at_ = std::max(calm_at_, runtime.time() + duration);
}

void Trial::impair(const Fault& fault, Nanos duration) {
  SimulatedRuntime& runtime = cluster_.runtime;
  const auto begin = [&](std::string_view what, std::function<void()> mend) {
    trace("FAULT", fmt::format("{} for {}", what, in_milliseconds(duration)));
    calm_at_ = std::max(calm_at_, runtime.time() + duration);
    runtime.schedule(duration, std::move(mend));
  };
  switch (fault.kind) {
    case Fault::Kind::lose_messages:
      runtime.loss_rate = 0.05 + 0.5 * random_.fraction();
      return begin("the network loses messages", [&runtime] { runtime.loss_rate = 0; });
    case Fault::Kind::delay_messages:
      runtime.extra_network_delay = up_to(2 * heartbeat_);
      return begin("the network delays and reorders messages", [&runtime] { runtime.extra_network_delay = {}; });
    case Fault::Kind::slow_disk:
      runtime.extra_disk_delay = up_to(3 * heartbeat_);
      return begin("the disk is slow", [&runtime] { runtime.extra_disk_delay = {}; });
    case Fault::Kind::fill_disk:
      cluster_.memory.set_full(true);
      return begin("the disk is full", [this] { cluster_.memory.set_full(false); });
    default:
      trace("FAULT", "the disk fails its next operation");
      cluster_.disk.fail_next_change = true;
  }
}

void Trial::end_process(const Fault& fault) {
  const bool cuts_power = fault.kind == Fault::Kind::cut_power;
  trace("FAULT", cuts_power ? "the power fails" : "the process is killed");
  cluster_.disk.process_is_dead = true;
  if (cuts_power) cluster_.memory.cut_power(random_);
  resume_at_parallelism_ = fault.parallelism;
}

void Trial::ask_for_savepoint(const Fault& fault) {
  if (record_->graph().job().mode == RuntimeMode::batch || (stop_ && !stop_->answer)) return;
  if (fault.kind == Fault::Kind::take_savepoint) {
    trace("operator", "asks for a savepoint");
    savepoint_holds_output_ = true;
    record_->request(SnapshotRequest::Kind::savepoint, {});
  } else if (!stop_ || !stop_->answer->failure.empty()) {
    trace("operator", "asks the job to stop with a savepoint");
    stop_ = record_->request(SnapshotRequest::Kind::stop, {});
    resume_at_parallelism_ = fault.parallelism;
  }
}

}  // namespace weir
