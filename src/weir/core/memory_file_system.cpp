#include <algorithm>
#include <cerrno>

#include <weir/core/memory_file_system.hpp>

namespace weir {

class MemoryFileSystem::Reader final : public InputFile {
 public:
  explicit Reader(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    return offset >= contents_->data.size() ? 0 : contents_->data.copy(into.data(), into.size(), offset);
  }

 private:
  std::shared_ptr<const Contents> contents_;
};

class MemoryFileSystem::Writer final : public OutputFile {
 public:
  Writer(MemoryFileSystem& disk, std::string path, std::shared_ptr<Contents> contents)
      : disk_(disk), path_(std::move(path)), contents_(std::move(contents)), power_cuts_(disk.power_cuts_) {}

  void append(std::string_view data) override {
    begin("write");
    contents_->data += disk_.full_ ? data.substr(0, data.size() / 2) : data;
    if (disk_.full_) throw_io_error("write", path_, ENOSPC);
  }

  void sync() override {
    begin("sync");
    contents_->synced = contents_->data.size();
  }

 private:
  void begin(std::string_view operation) const {
    disk_.announce(operation, path_);
    if (power_cuts_ != disk_.power_cuts_) throw_io_error(operation, path_, EIO);
  }

  MemoryFileSystem& disk_;
  std::string path_;
  std::shared_ptr<Contents> contents_;
  int power_cuts_;
};

class MemoryFileSystem::Lock final : public FileLock {
 public:
  Lock(std::shared_ptr<std::set<std::string>> locked, std::string path)
      : locked_(std::move(locked)), path_(std::move(path)) {}
  ~Lock() override { locked_->erase(path_); }

 private:
  std::shared_ptr<std::set<std::string>> locked_;
  std::string path_;
};

std::unique_ptr<InputFile> MemoryFileSystem::open(const std::string& path) {
  const auto found = files_.find(path);
  if (found == files_.end()) throw_io_error("open", path, ENOENT);
  return std::make_unique<Reader>(found->second);
}

std::unique_ptr<OutputFile> MemoryFileSystem::create(const std::string& path) {
  announce("create", path);
  if (!is_folder(parent_of(path))) throw_io_error("create", path, ENOENT);
  if (stat(path)) throw_io_error("create", path, EEXIST);
  auto contents = std::make_shared<Contents>();
  change_names(parent_of(path), {.added = path, .contents = contents});
  return std::make_unique<Writer>(*this, path, std::move(contents));
}

std::optional<FileInfo> MemoryFileSystem::stat(const std::string& path) {
  if (is_folder(path)) return FileInfo{.path = path, .is_folder = true};
  const auto found = files_.find(path);
  if (found == files_.end()) return std::nullopt;
  return FileInfo{.path = path, .size = found->second->data.size()};
}

std::vector<FileInfo> MemoryFileSystem::list(const std::string& folder) {
  if (!is_folder(folder)) throw_io_error("list", folder, ENOENT);
  std::vector<FileInfo> entries;
  for (const std::string& path : folders_) {
    if (parent_of(path) == folder) entries.push_back(*stat(path));
  }
  for (const auto& [path, contents] : files_) {
    if (parent_of(path) == folder) entries.push_back(*stat(path));
  }
  std::ranges::sort(entries, {}, &FileInfo::path);
  return entries;
}

void MemoryFileSystem::make_folders(const std::string& folder) {
  if (is_folder(folder)) return;
  if (files_.contains(folder)) throw_io_error("make the folder", folder, ENOTDIR);
  make_folders(parent_of(folder));
  announce("make the folder", folder);
  folders_.insert(folder);
}

void MemoryFileSystem::rename(const std::string& from, const std::string& to) {
  announce("rename", from);
  const auto found = files_.find(from);
  if (found == files_.end() || !is_folder(parent_of(to))) throw_io_error("rename '" + from + "' to", to, ENOENT);
  change_names(parent_of(to), {.removed = from, .added = to, .contents = found->second});
}

void MemoryFileSystem::remove(const std::string& path) {
  if (!stat(path)) return;
  if (is_folder(path)) {
    for (const FileInfo& entry : list(path)) remove(entry.path);
    sync_folder(path);
    folders_.erase(path);
    return;
  }
  announce("remove", path);
  change_names(parent_of(path), {.removed = path});
}

void MemoryFileSystem::sync_folder(const std::string& folder) {
  announce("sync the folder", folder);
  if (!is_folder(folder)) throw_io_error("open", folder, ENOENT);
  const auto changes = unsynced_.extract(folder);
  if (changes.empty()) return;
  for (const NameChange& change : changes.mapped()) apply(change, durable_files_);
}

std::unique_ptr<FileLock> MemoryFileSystem::try_lock(const std::string& path) {
  if (!stat(path)) throw_io_error("lock", path, ENOENT);
  if (!locked_->insert(path).second) return nullptr;
  return std::make_unique<Lock>(locked_, path);
}

void MemoryFileSystem::cut_power(Random& random) {
  for (const auto& [folder, changes] : unsynced_) {
    for (const NameChange& change : std::span(changes).first(random.below(changes.size() + 1))) {
      apply(change, durable_files_);
    }
  }
  unsynced_.clear();
  files_ = durable_files_;
  for (const auto& [path, contents] : files_) {
    contents->synced += random.below(contents->data.size() - contents->synced + 1);
    contents->data.resize(contents->synced);
  }
  locked_ = std::make_shared<std::set<std::string>>();
  ++power_cuts_;
}

std::vector<std::string> MemoryFileSystem::files() const {
  std::vector<std::string> paths;
  paths.reserve(files_.size());
  for (const auto& [path, contents] : files_) paths.push_back(path);
  return paths;
}

void MemoryFileSystem::apply(const NameChange& change, Files& files) {
  files.erase(change.removed);
  if (!change.added.empty()) files[change.added] = change.contents;
}

void MemoryFileSystem::change_names(const std::string& folder, NameChange change) {
  apply(change, files_);
  if (!change.removed.empty() && parent_of(change.removed) != folder) {
    // A rename between folders may survive with both names, but as on a journalling file system, never with neither.
    unsynced_[parent_of(change.removed)].push_back(change);
    change.removed.clear();
  }
  // Once the new name changes again, a late sync of the old folder must not bring it back.
  for (auto& [other, changes] : unsynced_) {
    for (NameChange& earlier : changes) {
      if (other != folder && !change.removed.empty() && earlier.added == change.removed) earlier.added = change.added;
    }
  }
  unsynced_[folder].push_back(std::move(change));
}

void MemoryFileSystem::announce(std::string_view operation, const std::string& path) const {
  if (before_change) before_change(operation, path);
}

bool MemoryFileSystem::is_folder(const std::string& path) const {
  return path == "/" || path == "." || folders_.contains(path);
}

}  // namespace weir
