#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/core/file_system.hpp>

namespace weir {
namespace {

class LocalFile final : public InputFile, public OutputFile, public FileLock {
 public:
  LocalFile(std::string path, int flags, std::string_view action)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) throw_io_error(action, path_, errno);
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { ::close(descriptor_); }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    std::size_t filled = 0;
    while (filled < into.size()) {
      const std::span<char> rest = into.subspan(filled);
      auto count = ::pread(descriptor_, rest.data(), rest.size(), static_cast<off_t>(offset + filled));
      if (count < 0 && errno == ESPIPE) count = ::read(descriptor_, rest.data(), rest.size());
      if (count == 0) break;
      filled += transferred(count, "read");
    }
    return filled;
  }

  void append(std::string_view data) override {
    while (!data.empty()) data.remove_prefix(transferred(::write(descriptor_, data.data(), data.size()), "write"));
  }

  void sync() override {
    if (::fsync(descriptor_) != 0) throw_io_error("sync", path_, errno);
  }

  bool try_lock() {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) throw_io_error("lock", path_, errno);
    return false;
  }

 private:
  [[nodiscard]] std::size_t transferred(ssize_t count, std::string_view action) const {
    if (count < 0 && errno != EINTR) throw_io_error(action, path_, errno);
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }

  std::string path_;
  int descriptor_;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<InputFile> open(const std::string& path) override {
    return std::make_unique<LocalFile>(path, O_RDONLY, "open");
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    return std::make_unique<LocalFile>(path, O_WRONLY | O_CREAT | O_EXCL, "create");
  }

  std::optional<FileInfo> stat(const std::string& path) override {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      throw_io_error("look at", path, errno);
    }
    return FileInfo{.path = path,
                    .size = static_cast<std::uint64_t>(status.st_size),
                    .is_folder = S_ISDIR(status.st_mode),
                    .modified = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000,
                    .seekable = S_ISREG(status.st_mode)};
  }

  std::vector<FileInfo> list(const std::string& folder) override {
    std::vector<FileInfo> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (auto info = stat(entry->path())) entries.push_back(std::move(*info));
    }
    if (error) throw_io_error("list", folder, error.value());
    std::ranges::sort(entries, {}, &FileInfo::path);
    return entries;
  }

  void make_folders(const std::string& folder) override {
    if (const auto found = stat(folder)) {
      if (!found->is_folder) throw_io_error("make the folder", folder, ENOTDIR);
      return;
    }
    make_folders(parent_of(folder));
    if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) throw_io_error("make the folder", folder, errno);
    sync_folder(parent_of(folder));
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) == 0) return;
    const int code = errno;
    throw_io_error("rename '" + from + "' to", to, code);
  }

  void remove(const std::string& path) override {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (error && error != std::errc::no_such_file_or_directory) throw_io_error("remove", path, error.value());
  }

  void sync_folder(const std::string& folder) override { LocalFile(folder, O_RDONLY | O_DIRECTORY, "open").sync(); }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    auto file = std::make_unique<LocalFile>(path, O_RDONLY, "lock");
    if (!file->try_lock()) return nullptr;
    return file;
  }
};

}  // namespace

FileSystem& local_file_system() {
  static LocalFileSystem files;
  return files;
}

}  // namespace weir
