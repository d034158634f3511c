#include <algorithm>
#include <cerrno>
#include <utility>

#include <weir/actors/simulation/simulated_disk.hpp>

namespace weir {

SimulatedDisk::SimulatedDisk(MemoryFileSystem& memory) : ForwardingFileSystem(&memory), memory_(memory) {
  memory.before_change = [this](std::string_view operation, const std::string& path) {
    if (listener && !process_is_dead) listener(operation, path);
    // A file that cannot be removed would be left over through nobody's fault.
    if (process_is_dead || (operation != "remove" && std::exchange(fail_next_change, false)))
      throw_io_error(operation, path, EIO);
  };
}

std::unique_ptr<InputFile> SimulatedDisk::open(const std::string& path) {
  return falls_through(path) && !memory_.stat(path) ? local_file_system().open(path) : memory_.open(path);
}

std::optional<FileInfo> SimulatedDisk::stat(const std::string& path) {
  std::optional<FileInfo> info = memory_.stat(path);
  return info || !falls_through(path) ? info : local_file_system().stat(path);
}

std::vector<FileInfo> SimulatedDisk::list(const std::string& folder) {
  if (!falls_through(folder) || !local_file_system().stat(folder)) return memory_.list(folder);
  std::vector<FileInfo> entries = local_file_system().list(folder);
  if (!memory_.stat(folder)) return entries;
  std::erase_if(entries, [&](const FileInfo& entry) { return memory_.stat(entry.path).has_value(); });
  for (FileInfo& entry : memory_.list(folder)) entries.push_back(std::move(entry));
  std::ranges::sort(entries, {}, &FileInfo::path);
  return entries;
}

/// Destructors remove files, and must not throw.
void SimulatedDisk::remove(const std::string& path) {
  if (!process_is_dead) memory_.remove(path);
}

bool SimulatedDisk::falls_through(const std::string& path) { return !path.starts_with(simulation_root); }

}  // namespace weir
