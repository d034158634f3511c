#pragma once

namespace CLI {
class App;
}

namespace weir::cli {

/// `weir example` lists the examples, and `weir example NAME` runs one.
void add_example_command(CLI::App& app);

}  // namespace weir::cli
