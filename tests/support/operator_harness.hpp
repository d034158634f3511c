#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <weir/checkpoint/redistribution.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/memory_file_system.hpp>
#include <weir/operators/task.hpp>

namespace weir::testing {

/// Holds work until it is told to run it.
class ManualExecutor final : public Executor {
 public:
  void post(std::function<void()> work) override { queued_.push_back(std::move(work)); }
  /// False if there was none.
  bool run_all() {
    const bool any = !queued_.empty();
    for (; !queued_.empty(); queued_.pop_front()) queued_.front()();
    return any;
  }

 private:
  std::deque<std::function<void()>> queued_;
};

/// A clock, a disk and I/O that a test moves by hand.
struct ManualWorld {
  ManualClock clock;
  MemoryFileSystem files;
  ManualExecutor io;

  Services services() { return {.clock = &clock, .files = &files, .io = &io, .simulated = true}; }
};

struct HarnessOptions {
  Configuration configuration;
  RuntimeMode mode = RuntimeMode::streaming;
  int inputs = 1;
  int subtask = 0;
  int parallelism = 1;
  std::uint64_t managed_memory = 64 << 20;
  std::vector<std::string> side_outputs;
  /// From `checkpoint()`, through `redistribute(states, parallelism, 128)` to rescale.
  std::optional<SubtaskState> restored;
  /// By default, one of its own.
  std::shared_ptr<ManualWorld> world;
};

/// Runs one operator or source in a real Task, on the test's thread. Each call returns when there is nothing left to
/// do, and throws Error or PermanentError if the task failed.
class OperatorHarness {
 public:
  explicit OperatorHarness(OperatorFactory make, HarnessOptions options = {})
      : OperatorHarness(OperatorLogic{.make = std::move(make)}, std::move(options)) {}

  explicit OperatorHarness(OperatorLogic logic, HarnessOptions options = {})
      : world_(options.world ? options.world : std::make_shared<ManualWorld>()) {
    static int attempts = 0;
    const bool can_wait = logic.source && logic.source->can_wait();
    logic.managed_memory_weight = 1;
    OperatorSpec tested{.name = "tested", .logic = std::move(logic)};
    TaskSpec spec{.job = std::make_shared<JobContext>(JobContext{.name = "test",
                                                                 .configuration = options.configuration,
                                                                 .services = world_->services(),
                                                                 .mode = options.mode,
                                                                 .sources_can_wait = can_wait}),
                  .subtask = options.subtask,
                  .parallelism = options.parallelism,
                  .attempt_id = "attempt" + std::to_string(++attempts),
                  .managed_memory_per_weight = options.managed_memory,
                  .metrics = metrics_};
    for (int input = 0; !tested.logic.source && input < options.inputs; ++input) {
      spec.inputs.push_back({inputs_.emplace_back(make_pipelined_channel(ResultType::pipelined)), input});
    }
    options.side_outputs.emplace_back();
    for (const std::string& name : options.side_outputs) {
      tested.links.push_back({.side_output = name, .target = spec.outputs.size()});
      auto channel = make_pipelined_channel(ResultType::pipelined);
      channel->capacity_rows = 1 << 20;
      spec.outputs.push_back({.channels = {channel}});
      outputs_[name] = {channel, channel->open_reader()};
    }
    spec.chain = std::make_shared<ChainSpec>(ChainSpec{std::move(tested)});
    if (options.restored) spec.restored = {*options.restored};
    task_ = std::make_unique<Task>(std::move(spec), [] {});
    run();
  }

  void process(BatchPtr batch, int input = 0) {
    Element element{.kind = Element::Kind::batch, .batch = std::move(batch)};
    WEIR_ASSERT(inputs_.at(input)->try_push(element));
    run();
  }

  /// On every input.
  void watermark(Timestamp watermark) { send_to_all(Element::Kind::watermark, watermark); }

  void advance_clock(Duration time) {
    world_->clock.sleep_for(time);
    run();
  }

  /// Takes a checkpoint, which counts as completed. State stays in the result, unless a folder of the world is given.
  SubtaskState checkpoint(const std::string& folder = "") {
    const Barrier barrier{.id = checkpoints_ + 1, .last_completed = checkpoints_, .folder = folder};
    ++checkpoints_;
    snapshot_.reset();
    send_to_all(Element::Kind::barrier, 0, std::make_shared<Barrier>(barrier));
    task_->trigger(barrier);
    run();
    return snapshot_.value().operators.front();
  }

  /// Ends every input, and returns the final state.
  SubtaskState finish() {
    snapshot_.reset();
    watermark(max_timestamp);
    send_to_all(Element::Kind::end, 0);
    return snapshot_.value().operators.front();
  }

  /// All that has been emitted since the last call.
  std::vector<Element> take_elements(const std::string& side_output = "") {
    std::vector<Element> elements;
    for (ChannelReader& reader = *outputs_.at(side_output).reader; reader.peek();) elements.push_back(reader.pop());
    return elements;
  }

  /// Only the batches.
  std::vector<BatchPtr> take(const std::string& side_output = "") {
    std::vector<BatchPtr> batches;
    for (Element& element : take_elements(side_output)) {
      if (element.batch) batches.push_back(std::move(element.batch));
    }
    return batches;
  }

  [[nodiscard]] std::int64_t counter(std::string_view name) const {
    return metrics_->sample(world_->clock.elapsed()).operators.front().counters[std::string(name)];
  }
  [[nodiscard]] Task& task() { return *task_; }
  [[nodiscard]] ManualWorld& world() { return *world_; }

  void run() {
    for (bool more = true; more;) {
      Slice slice = task_->run();
      for (TaskReport& report : slice.reports) absorb(report);
      more = world_->io.run_all() || slice.next == Slice::Next::run_again || slice.wake_after == Nanos(0);
    }
  }

 private:
  struct Output {
    std::shared_ptr<Channel> channel;
    std::unique_ptr<ChannelReader> reader;
  };

  void send_to_all(Element::Kind kind, Timestamp watermark, const std::shared_ptr<const Barrier>& barrier = nullptr) {
    for (const auto& input : inputs_) {
      Element element{.kind = kind, .watermark = watermark, .barrier = barrier};
      WEIR_ASSERT(input->try_push(element));
    }
    run();
  }

  void absorb(TaskReport& report) {
    if (auto* acknowledged = std::get_if<CheckpointAcknowledged>(&report))
      snapshot_ = std::move(acknowledged->snapshot);
    if (auto* finished = std::get_if<TaskFinished>(&report)) snapshot_ = std::move(finished->snapshot);
    if (const auto* declined = std::get_if<CheckpointDeclined>(&report)) throw Error(declined->reason);
    if (const auto* failed = std::get_if<TaskFailed>(&report)) {
      if (failed->permanent) throw PermanentError(failed->cause);
      throw Error(failed->cause);
    }
  }

  std::shared_ptr<ManualWorld> world_;
  std::shared_ptr<TaskMetrics> metrics_ = std::make_shared<TaskMetrics>();
  std::vector<std::shared_ptr<Channel>> inputs_;
  std::map<std::string, Output> outputs_;
  std::unique_ptr<Task> task_;
  std::optional<TaskSnapshot> snapshot_;
  CheckpointId checkpoints_ = 0;
};

}  // namespace weir::testing
