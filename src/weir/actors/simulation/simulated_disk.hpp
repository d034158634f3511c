#pragma once

#include <functional>
#include <string>

#include <weir/core/forwarding_file_system.hpp>
#include <weir/core/memory_file_system.hpp>

namespace weir {

/// A disk in memory that lies over the machine's: reads fall through to it, and nothing else does.
class SimulatedDisk final : public ForwardingFileSystem {
 public:
  /// `memory` outlives it.
  explicit SimulatedDisk(MemoryFileSystem& memory);

  std::unique_ptr<InputFile> open(const std::string& path) override;
  std::optional<FileInfo> stat(const std::string& path) override;
  std::vector<FileInfo> list(const std::string& folder) override;
  void remove(const std::string& path) override;

  /// While the process is dead, what is left of it runs on for a moment and must change nothing.
  bool process_is_dead = false;
  bool fail_next_change = false;
  /// Hears of each change before it is made, and may kill the process.
  std::function<void(std::string_view operation, const std::string& path)> listener;

 private:
  [[nodiscard]] static bool falls_through(const std::string& path);

  MemoryFileSystem& memory_;
};

/// The simulation's own folders are under this one, which hides any of the same name on the machine.
inline constexpr std::string_view simulation_root = "/simulation";

}  // namespace weir
