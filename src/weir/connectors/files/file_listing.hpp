#pragma once

#include <string>
#include <vector>

#include <weir/core/file_system.hpp>

namespace weir {

/// Whether readers pass over it: its name starts with a dot or an underscore.
[[nodiscard]] bool is_hidden(const std::string& path);

/// The file at `path`, or all that are not hidden in that folder and below, in the order of their paths.
/// A `pattern` that is not empty must match a file's whole path. Throws ConfigError if there is nothing at `path`.
[[nodiscard]] std::vector<FileInfo> list_input_files(FileSystem& files, const std::string& path,
                                                     const std::string& pattern = {});

}  // namespace weir
