#pragma once

#include <CLI/App.hpp>

namespace weir::cli {

/// `weir options`: the reference of all options, as Markdown.
void add_options_command(CLI::App& app);

}  // namespace weir::cli
