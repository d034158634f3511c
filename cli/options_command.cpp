#include "options_command.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <weir/core/configuration.hpp>

namespace weir::cli {
namespace {

void print_option_reference() {
  fmt::print(
      "# Options\n\n"
      "Set them with `-D key=value`, `SET 'key' = 'value'` in SQL, or `env.set(key, value)` in C++. Those that do not\n"
      "start with `weir.` are Flink's. An unknown option is an error; one of Flink's that means nothing here, such as\n"
      "the JVM's memory, is accepted and logged. `WEIR_LOG=debug|info|warn|error|off` sets how much is logged.\n\n"
      "This page is the output of `weir options`.\n\n| Option | Default | Meaning |\n| --- | --- | --- |\n");
  std::vector<OptionSpec> options(known_options().begin(), known_options().end());
  std::ranges::sort(options, {}, &OptionSpec::key);
  for (const OptionSpec& option : options) {
    std::string choices(option.type == OptionType::choice ? option.allowed : "");
    for (std::size_t bar = choices.find('|'); bar != std::string::npos; bar = choices.find('|'))
      choices.replace(bar, 1, "`, `");
    fmt::print("| `{}` | {} | {}{} |\n", option.key, option.default_value, option.help,
               choices.empty() ? "" : " One of `" + choices + "`.");
  }
}

}  // namespace

void add_options_command(CLI::App& app) {
  app.add_subcommand("options", "List the options of jobs and clusters")->callback(print_option_reference);
}

}  // namespace weir::cli
