#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include <weir/actors/job_outcome.hpp>
#include <weir/actors/job_record.hpp>
#include <weir/actors/messages.hpp>
#include <weir/graph/scheduler.hpp>

namespace weir {

/// The JobMaster, as its drivers see it. They run within its turns.
class JobHost {
 public:
  virtual ~JobHost() = default;

  [[nodiscard]] virtual const std::shared_ptr<JobRecord>& job() const = 0;
  [[nodiscard]] virtual FencingToken token() const = 0;
  [[nodiscard]] virtual const Scheduler& scheduler() const = 0;
  [[nodiscard]] virtual Clock& clock() const = 0;
  virtual void tell(log::Level level, std::string_view event) const = 0;

  /// Sends a command to the task's present attempt, if that is live. It may be lost.
  virtual void command(TaskIndex task, TaskCommand command) = 0;

  /// Runs `work` on an I/O thread, and then `done` in a later turn, with what `work` threw. The JobMaster may have gone
  /// before `work` runs, so `work` must own all that it uses but the job's record.
  virtual void run_io(std::function<void()> work, std::function<void(const std::exception_ptr&)> done) = 0;

  /// Restarts every task from the last checkpoint, or fails the job.
  virtual void fail_all(const std::exception_ptr& cause) = 0;
  /// The job's last output has been committed.
  virtual void finish() = 0;
};

}  // namespace weir
