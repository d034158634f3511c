#include <array>

#include <weir/graph/states.hpp>

namespace weir {

std::string_view to_string(JobState state) {
  static constexpr std::array names{"INITIALIZING", "CREATED",    "RUNNING",  "RESTARTING", "FAILING",
                                    "FAILED",       "CANCELLING", "CANCELED", "FINISHED",   "SUSPENDED"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view to_string(TaskState state) {
  static constexpr std::array names{"CREATED",  "SCHEDULED", "DEPLOYING", "INITIALIZING", "RUNNING",
                                    "FINISHED", "CANCELING", "CANCELED",  "FAILED"};
  return names.at(static_cast<std::size_t>(state));
}

bool may_switch(JobState from, JobState to) {
  using enum JobState;
  if (to == suspended) return !is_terminal(from) && from != suspended;
  switch (from) {
    case initializing:
      return to == created || to == failing || to == cancelling;
    case created:
      return to == running || to == failing || to == cancelling;
    case running:
      return to == restarting || to == failing || to == cancelling || to == finished;
    case restarting:
      // A stopping savepoint may be stored just as a task fails.
      return to == running || to == failing || to == cancelling || to == finished;
    case failing:
      return to == failed;
    case cancelling:
      return to == canceled;
    default:
      return false;
  }
}

bool may_switch(TaskState from, TaskState to) {
  if (is_terminal(from)) return false;
  if (from == TaskState::canceling) return to == TaskState::canceled;
  return to > from;
}

}  // namespace weir
