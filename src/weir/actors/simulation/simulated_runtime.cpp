#include <algorithm>

#include <weir/actors/messages.hpp>
#include <weir/actors/simulation/simulated_runtime.hpp>

namespace weir {

/// One actor and its mailbox. `body` is null once the actor has ended.
struct SimulatedRuntime::Cell final : Mailbox, std::enable_shared_from_this<Cell> {
  void post(LetterPtr letter) override {
    if (body) runtime->send(shared_from_this(), std::move(letter));
  }

  SimulatedRuntime* runtime = nullptr;
  std::uint64_t id = 0;
  std::unique_ptr<Actor> body;
  ClusterNode node;
  bool is_subtask = false;
  bool started = false;
  bool has_turn = false;
  Nanos busy_until{};
  std::optional<Nanos> alarm_set_for;
  std::deque<LetterPtr> letters;
};

class SimulatedRuntime::NodeExecutor final : public Executor {
 public:
  NodeExecutor(SimulatedRuntime& runtime, ClusterNode node) : runtime_(runtime), node_(node) {}

  void post(std::function<void()> work) override {
    const Nanos delay = runtime_.around(runtime_.pace.disk + runtime_.extra_disk_delay);
    runtime_.add_event(runtime_.now_ + runtime_.spent_ + delay, node_, std::move(work));
  }

 private:
  SimulatedRuntime& runtime_;
  ClusterNode node_;
};

SimulatedRuntime::SimulatedRuntime(std::uint64_t seed, FileSystem& files) : random_(seed), files_(files) {}

SimulatedRuntime::~SimulatedRuntime() { shut_down(); }

Address SimulatedRuntime::spawn(std::unique_ptr<Actor> actor, Lane lane) {
  auto cell = std::make_shared<Cell>();
  cell->runtime = this;
  cell->id = ++spawned_;
  cell->node = actor->node();
  cell->is_subtask = lane != Lane::control;
  cell->body = std::move(actor);
  cell->body->attach(cell);
  cells_.emplace(cell->id, cell);
  wake(cell);
  return cell;
}

void SimulatedRuntime::kill(ClusterNode node) {
  for (const auto& [id, cell] : std::map(cells_)) {
    if (cell->node == node) end(*cell);
  }
}

void SimulatedRuntime::shut_down() {
  while (!cells_.empty()) end(*std::shared_ptr(cells_.begin()->second));
  // Destroying dropped work can post more.
  const auto on_a_node = [](const auto& entry) { return entry.second.node.has_value(); };
  while (std::erase_if(events_, on_a_node) > 0) continue;
  frozen_until_.clear();
  cut_off_until_.clear();
}

Services SimulatedRuntime::services(ClusterNode node) {
  auto& executor = executors_[node];
  if (!executor) executor = std::make_unique<NodeExecutor>(*this, node);
  return {.clock = this, .files = &files_, .io = executor.get(), .simulated = true};
}

void SimulatedRuntime::record(log::Level /*level*/, const Actor& author, std::string_view event) {
  listener(author.name(), event);
}

bool SimulatedRuntime::step() {
  if (events_.empty()) return false;
  auto entry = events_.extract(events_.begin());
  now_ = entry.key();
  acting_ = entry.mapped().node;
  const auto frozen = acting_ ? frozen_until_.find(*acting_) : frozen_until_.end();
  if (frozen != frozen_until_.end() && frozen->second > now_) {
    entry.key() = frozen->second;
    events_.insert(std::move(entry));
  } else {
    entry.mapped().action();
  }
  spent_ = {};
  acting_.reset();
  return true;
}

void SimulatedRuntime::schedule(Nanos delay, std::function<void()> action) {
  add_event(now_ + delay, std::nullopt, std::move(action));
}

void SimulatedRuntime::freeze(ClusterNode node, Nanos duration) { frozen_until_[node] = now_ + duration; }

void SimulatedRuntime::cut_off(ClusterNode node, Nanos duration) { cut_off_until_[node] = now_ + duration; }

std::vector<ClusterNode> SimulatedRuntime::live_nodes(ClusterNode::Role role) const {
  std::set<ClusterNode> nodes;
  for (const auto& [id, cell] : cells_) {
    if (cell->node.role == role) nodes.insert(cell->node);
  }
  return {nodes.begin(), nodes.end()};
}

std::vector<std::string> SimulatedRuntime::live_actors() const {
  std::vector<std::string> names;
  names.reserve(cells_.size());
  for (const auto& [id, cell] : cells_) names.push_back(cell->body->name());
  return names;
}

std::vector<Address> SimulatedRuntime::live_subtasks() const {
  std::vector<Address> subtasks;
  for (const auto& [id, cell] : cells_) {
    if (cell->is_subtask) subtasks.push_back(cell);
  }
  return subtasks;
}

Timestamp SimulatedRuntime::now() {
  constexpr Timestamp start_of_2025 = 1'735'689'600'000;
  return start_of_2025 + std::chrono::floor<Duration>(now_ + spent_).count();
}

Nanos SimulatedRuntime::elapsed() {
  if (charging_) spent_ += around(pace.work);
  return now_ + spent_;
}

Nanos SimulatedRuntime::around(Nanos mean) { return Nanos(random_.between(0, 2 * mean.count())); }

void SimulatedRuntime::add_event(Nanos when, std::optional<ClusterNode> node, std::function<void()> action) {
  events_.emplace(std::max(when, now_), Event{.node = node, .action = std::move(action)});
}

bool SimulatedRuntime::is_cut_off(ClusterNode node) const {
  const auto cut = cut_off_until_.find(node);
  return cut != cut_off_until_.end() && cut->second > now_;
}

void SimulatedRuntime::send(const std::shared_ptr<Cell>& cell, LetterPtr letter) {
  if (!acting_ || *acting_ == cell->node || is_doorbell(*letter)) {
    cell->letters.push_back(std::move(letter));
    wake(cell);
  } else if (is_cut_off(*acting_) || is_cut_off(cell->node) || random_.chance(loss_rate)) {
    if (records(log::Level::debug)) {
      listener("network", fmt::format("loses {} to {}", kind_of(*letter), cell->body->name()));
    }
  } else {
    add_event(now_ + spent_ + around(pace.network + extra_network_delay), cell->node,
              [cell, letter = std::move(letter)] { cell->post(letter); });
  }
}

void SimulatedRuntime::wake(const std::shared_ptr<Cell>& cell) {
  if (std::exchange(cell->has_turn, true)) return;
  const Nanos wait = around(cell->is_subtask ? pace.work : std::chrono::microseconds(10));
  add_event(std::max(now_ + spent_, cell->busy_until) + wait, cell->node, [this, cell] { take_turn(cell); });
}

void SimulatedRuntime::take_turn(const std::shared_ptr<Cell>& cell) {
  if (!cell->body) return;
  Actor& actor = *cell->body;
  charging_ = cell->is_subtask;
  if (!std::exchange(cell->started, true)) {
    actor.start();
  } else if (!cell->letters.empty()) {
    const LetterPtr letter = std::move(cell->letters.front());
    cell->letters.pop_front();
    actor.receive(*letter);
  }
  if (const auto due = actor.alarm(); !actor.has_quit() && due && *due <= now_) actor.on_alarm();
  charging_ = false;

  if (actor.has_quit()) return end(*cell);
  cell->busy_until = now_ + spent_;
  cell->has_turn = false;
  if (!cell->letters.empty()) wake(cell);
  set_alarm(cell);
}

void SimulatedRuntime::set_alarm(const std::shared_ptr<Cell>& cell) {
  const auto due = cell->body->alarm();
  if (!due || (cell->alarm_set_for && *cell->alarm_set_for <= *due)) return;
  cell->alarm_set_for = due;
  add_event(*due, cell->node, [this, cell, due] {
    if (!cell->body || cell->alarm_set_for != due) return;
    cell->alarm_set_for.reset();
    wake(cell);
  });
}

void SimulatedRuntime::end(Cell& cell) {
  const std::unique_ptr<Actor> body = std::move(cell.body);
  cell.letters.clear();
  cells_.erase(cell.id);
}

}  // namespace weir
