#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include <weir/core/file_system.hpp>
#include <weir/core/random.hpp>

namespace weir {

/// A disk in memory that can fill up and lose power. For one thread.
class MemoryFileSystem final : public FileSystem {
 public:
  std::unique_ptr<InputFile> open(const std::string& path) override;
  std::unique_ptr<OutputFile> create(const std::string& path) override;
  std::optional<FileInfo> stat(const std::string& path) override;
  std::vector<FileInfo> list(const std::string& folder) override;
  void make_folders(const std::string& folder) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_folder(const std::string& folder) override;
  std::unique_ptr<FileLock> try_lock(const std::string& path) override;

  /// Each file keeps a random part of what was not synced, and each folder the first few of the changes to its names
  /// that were not. Files that are open can no longer be written, and locks are dropped.
  void cut_power(Random& random);
  /// While full, an append writes half of its bytes and fails with ENOSPC.
  void set_full(bool full) { full_ = full; }
  /// The paths of all files, sorted.
  [[nodiscard]] std::vector<std::string> files() const;

  /// Called before each operation that changes the disk, with its name and path. It may throw, or take virtual time.
  std::function<void(std::string_view operation, const std::string& path)> before_change;

 private:
  struct Contents {
    Bytes data;
    std::size_t synced = 0;
  };
  using Files = std::map<std::string, std::shared_ptr<Contents>>;
  /// Removes one name and adds another, as one step; either may be empty.
  struct NameChange {
    std::string removed;
    std::string added;
    std::shared_ptr<Contents> contents;
  };
  class Reader;
  class Writer;
  class Lock;

  static void apply(const NameChange& change, Files& files);
  void change_names(const std::string& folder, NameChange change);
  void announce(std::string_view operation, const std::string& path) const;
  [[nodiscard]] bool is_folder(const std::string& path) const;

  Files files_;
  Files durable_files_;
  std::map<std::string, std::vector<NameChange>> unsynced_;  ///< By folder.
  std::set<std::string> folders_;
  std::shared_ptr<std::set<std::string>> locked_ = std::make_shared<std::set<std::string>>();
  int power_cuts_ = 0;
  bool full_ = false;
};

}  // namespace weir
