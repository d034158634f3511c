#pragma once

#include <string>

namespace CLI {
class App;
}

namespace weir::cli {

/// Adds `weir sql`. It reports a statement's error itself, and then throws CLI::RuntimeError with the exit status.
void add_sql_command(CLI::App& app);

/// A file, or standard input for "-", without its byte-order mark.
[[nodiscard]] std::string read_script(const std::string& path);

}  // namespace weir::cli
