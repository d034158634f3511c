#include <algorithm>
#include <atomic>

#include <weir/core/errors.hpp>
#include <weir/operators/task_checkpoints.hpp>

namespace weir {

struct TaskCheckpoints::Write {
  std::uint64_t number = 0;
  std::size_t place = 0;
  /// To be read once it is done.
  std::exception_ptr failure;
  std::atomic<bool> done{false};
};

void TaskCheckpoints::begin(const Barrier& barrier, Nanos alignment_time) {
  pending_.reset();

  const std::uint64_t inline_limit =
      task_.job->configuration.memory_size("execution.checkpointing.data-inline-threshold");
  pending_ = Pending{
      .id = barrier.id,
      .keyed = std::make_unique<KeyedSnapshot>(barrier, task_.attempt_id, inline_limit, task_.job->services, wake_),
      .snapshot = {.operators = std::vector<SubtaskState>(task_.chain->size()), .alignment_time = alignment_time}};
}

void TaskCheckpoints::capture(const Barrier& barrier, std::size_t place, SubtaskState state,
                              const OperatorState& keyed) {
  if (!pending_ || pending_->id != barrier.id) return;
  const Nanos began = task_.job->services.clock->elapsed();
  for (const ListStateSnapshot& list : state.lists) {
    for (const Bytes& item : list.items) pending_->snapshot.written_bytes += item.size();
  }
  pending_->snapshot.operators[place] = std::move(state);
  pending_->keyed->capture(keyed, task_.key_groups, place);
  pending_->writes_before = writes_started_;
  if (++pending_->captured == task_.chain->size() && barrier.kind == CheckpointKind::stop) stopped_by_ = barrier.id;
  note_hold(began);
}

void TaskCheckpoints::abort(CheckpointId id) {
  if (pending_ && pending_->id <= id) pending_.reset();
  if (stopped_by_ <= id) stopped_by_ = 0;
}

void TaskCheckpoints::make_durable(std::size_t place, std::function<void()> work) {
  const auto write = writes_.emplace_back(std::make_shared<Write>());
  write->number = writes_started_++;
  write->place = place;
  task_.job->services.io->post([write, work = std::move(work), wake = wake_] {
    try {
      work();
    } catch (...) {
      write->failure = std::current_exception();
    }
    write->done = true;
    wake();
  });
}

bool TaskCheckpoints::advance(std::vector<TaskReport>& reports) {
  std::erase_if(writes_, [](const auto& write) { return write->done && !write->failure; });
  if (!pending_ || pending_->captured < task_.chain->size()) return false;
  try {
    const Nanos began = task_.job->services.clock->elapsed();
    const KeyedSnapshot::Progress progress = pending_->keyed->step();
    note_hold(began);
    if (progress != KeyedSnapshot::Progress::done) return progress == KeyedSnapshot::Progress::working;
    if (!writes_.empty() && writes_.front()->number < pending_->writes_before) return false;
    pending_->keyed->add_to(pending_->snapshot);
    reports.emplace_back(CheckpointAcknowledged{pending_->id, std::move(pending_->snapshot)});
  } catch (const PermanentError&) {
    throw;
  } catch (const Error& error) {
    reports.emplace_back(CheckpointDeclined{pending_->id, error.what()});
  }
  pending_.reset();
  return false;
}

std::optional<std::pair<std::size_t, std::exception_ptr>> TaskCheckpoints::failed_write() const {
  for (const auto& write : writes_) {
    if (write->done && write->failure) return std::pair(write->place, write->failure);
  }
  return std::nullopt;
}

void TaskCheckpoints::note_hold(Nanos began) {
  Nanos& longest = pending_->snapshot.longest_hold;
  longest = std::max(longest, task_.job->services.clock->elapsed() - began);
}

}  // namespace weir
