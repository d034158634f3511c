#pragma once

#include "script_runner.hpp"

namespace weir::cli {

/// Reads statements at the terminal and runs them, until QUIT or the end of input. Errors are shown and survived.
void run_prompt(ScriptRunner& runner);

}  // namespace weir::cli
