#pragma once

namespace CLI {
class App;
}

namespace weir::cli {

/// Adds `weir sql`. It reports a statement's error itself, and then throws CLI::RuntimeError with the exit status.
void add_sql_command(CLI::App& app);

}  // namespace weir::cli
