#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <weir/core/memory_file_system.hpp>

/// What a simulation looks for on its disk once the job has ended. `given` are the files that it started with.
namespace weir {

/// One of the simulation's own folders: "checkpoints", "savepoints" or "tmp".
[[nodiscard]] std::string simulated_path(std::string_view name);

/// Each line of each finished file that the job wrote, as "folder: line". Files' names depend on the run.
[[nodiscard]] std::vector<std::string> lines_written(MemoryFileSystem& disk,
                                                     const std::map<std::string, std::string>& given);

/// Names a file that should have been removed, or a checkpoint that cannot be read. Empty if there is none.
[[nodiscard]] std::string leaked_file(MemoryFileSystem& disk, const std::map<std::string, std::string>& given,
                                      bool savepoint_holds_output);

/// Says how two sorted outputs differ.
[[nodiscard]] std::string describe_difference(const std::vector<std::string>& expected,
                                              const std::vector<std::string>& actual);

}  // namespace weir
