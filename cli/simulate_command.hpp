#pragma once

namespace CLI {
class App;
}

namespace weir::cli {

/// `weir simulate`: runs an example or a SQL script under seeded faults.
void add_simulate_command(CLI::App& app);

}  // namespace weir::cli
