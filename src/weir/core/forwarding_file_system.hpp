#pragma once

#include <weir/core/file_system.hpp>

namespace weir {

/// A base for file systems that change a few calls of another, which outlives them.
class ForwardingFileSystem : public FileSystem {
 public:
  explicit ForwardingFileSystem(FileSystem* inner) : inner_(*inner) {}

  std::unique_ptr<InputFile> open(const std::string& path) override { return inner_.open(path); }
  std::unique_ptr<OutputFile> create(const std::string& path) override { return inner_.create(path); }
  std::optional<FileInfo> stat(const std::string& path) override { return inner_.stat(path); }
  std::vector<FileInfo> list(const std::string& folder) override { return inner_.list(folder); }
  void make_folders(const std::string& folder) override { inner_.make_folders(folder); }
  void rename(const std::string& from, const std::string& to) override { inner_.rename(from, to); }
  void remove(const std::string& path) override { inner_.remove(path); }
  void sync_folder(const std::string& folder) override { inner_.sync_folder(folder); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return inner_.try_lock(path); }

 private:
  FileSystem& inner_;
};

}  // namespace weir
