#include <system_error>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/file_system.hpp>

namespace weir {

Bytes FileSystem::read_file(const std::string& path) {
  const auto file = open(path);
  // One byte more than its size finds the end in a single read, unless it is a pipe or still growing.
  Bytes data(stat(path).value_or(FileInfo{}).size + 1, '\0');
  for (std::size_t filled = 0;; data.resize(2 * data.size() + 4096)) {
    filled += file->read(filled, std::span(data).subspan(filled));
    if (filled < data.size()) {
      data.resize(filled);
      return data;
    }
  }
}

void FileSystem::write_file(const std::string& path, std::string_view data) {
  const auto file = create(path);
  file->append(data);
  file->sync();
}

void FileSystem::write_atomically(const std::string& path, std::string_view data) {
  const std::string draft = path + ".tmp";
  remove(draft);
  write_file(draft, data);
  rename(draft, path);
  sync_folder(parent_of(path));
}

std::string join_path(std::string_view folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string name_of(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string local_path(std::string_view location) {
  if (location.starts_with("file:")) {
    location.remove_prefix(location.starts_with("file://") ? 7 : 5);
  } else if (const std::size_t colon = location.find("://"); colon < location.find('/')) {
    throw ConfigError(fmt::format("cannot use '{}': Weir has no '{}' file system, only local paths and 'file:'",
                                  location, location.substr(0, colon)));
  }
  while (location.size() > 1 && location.ends_with('/')) location.remove_suffix(1);
  return std::string(location);
}

void throw_io_error(std::string_view action, const std::string& path, int code) {
  throw IoError(fmt::format("cannot {} '{}': {}", action, path, std::generic_category().message(code)), code);
}

}  // namespace weir
