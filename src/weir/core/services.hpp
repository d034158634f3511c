#pragma once

#include <weir/core/executor.hpp>
#include <weir/core/file_system.hpp>
#include <weir/core/time.hpp>

namespace weir {

/// The outside world as a job sees it: the machine's, or a simulation's. It outlives every job that uses it.
struct Services {
  Clock* clock = nullptr;
  FileSystem* files = nullptr;
  Executor* io = nullptr;
  bool simulated = false;
};

}  // namespace weir
