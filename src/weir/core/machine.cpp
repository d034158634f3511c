#include <algorithm>
#include <fstream>
#include <string>

#include <sched.h>
#include <unistd.h>

#include <weir/core/file_system.hpp>
#include <weir/core/machine.hpp>

namespace weir {

int available_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::uint64_t available_memory() {
  auto least = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Lines such as "0::/a/b" (version 2) and "9:memory:/a/b" (version 1). A parent's limit binds its children.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::string group = root + line.substr(line.find('/')); group.starts_with(root); group = parent_of(group)) {
      std::uint64_t limit = 0;
      if (std::ifstream(group + (unified ? "/memory.max" : "/memory.limit_in_bytes")) >> limit) {
        least = std::min(least, limit);
      }
    }
  }
  return least;
}

std::uint64_t resident_memory() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::uint64_t file_backed = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> file_backed;
  return (resident - file_backed) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace weir
