#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

/// The states of a job, as in Flink.
enum class JobState : std::uint8_t {
  initializing,
  created,
  running,
  restarting,
  failing,
  failed,
  cancelling,
  canceled,
  finished,
  suspended,  ///< Its JobManager lost the leadership; the next leader takes it from here.
};

/// The states of one attempt at running a subtask, as in Flink.
enum class TaskState : std::uint8_t {
  created,
  scheduled,
  deploying,
  initializing,
  running,
  finished,
  canceling,
  canceled,
  failed,
};

/// Flink's spelling, such as "RUNNING".
std::string_view to_string(JobState state);
std::string_view to_string(TaskState state);

/// True when the job has ended for good, whoever leads the cluster.
constexpr bool is_terminal(JobState state) {
  return state == JobState::failed || state == JobState::canceled || state == JobState::finished;
}

constexpr bool is_terminal(TaskState state) {
  return state == TaskState::failed || state == TaskState::canceled || state == TaskState::finished;
}

/// True from when the attempt is sent to a TaskManager until it ends or is told to.
constexpr bool is_live(TaskState state) { return state >= TaskState::deploying && state <= TaskState::running; }

bool may_switch(JobState from, JobState to);

/// Reports can be lost, so an attempt may skip states; it never goes back.
bool may_switch(TaskState from, TaskState to);

}  // namespace weir
