#include "sql_command.hpp"

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include <CLI/App.hpp>
#include <CLI/Validators.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "sql/prompt.hpp"
#include "sql/script_runner.hpp"

namespace weir::cli {
namespace {

struct SqlArguments {
  std::vector<std::string> init_files;
  std::string file;
  std::vector<std::string> texts;
  std::vector<std::string> definitions;
  std::string parallelism;
  std::string output = "table";
  std::string plan;
};

Outcome run_sql(const SqlArguments& arguments) {
  Configuration configuration;
  for (const std::string& definition : arguments.definitions) configuration.set_assignment(definition);
  if (!arguments.parallelism.empty()) configuration.set("parallelism.default", arguments.parallelism);
  ScriptRunner runner(std::move(configuration), arguments.output);
  if (!arguments.plan.empty()) runner.print_plans(parse_plan_format(arguments.plan));

  const bool has_script = !arguments.file.empty() || !arguments.texts.empty();
  const bool interactive = !has_script && isatty(STDIN_FILENO) != 0;
  std::vector<std::string> files = arguments.init_files;
  if (!arguments.file.empty()) files.push_back(arguments.file);
  if (!has_script && !interactive) files.emplace_back("-");
  Outcome outcome = Outcome::succeeded;
  for (const std::string& path : files) {
    if (outcome == Outcome::succeeded) outcome = runner.run(read_script(path), path == "-" ? "standard input" : path);
  }
  for (const std::string& text : arguments.texts) {
    if (outcome == Outcome::succeeded) outcome = runner.run(text, "");
  }
  if (interactive && outcome == Outcome::succeeded) run_prompt(runner);
  return outcome;
}

}  // namespace

/// Through a stream, so that the path may be a pipe.
std::string read_script(const std::string& path) {
  if (std::filesystem::is_directory(path)) throw ConfigError(fmt::format("'{}' is a folder, not a script.", path));
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (path != "-" && !file) throw ConfigError(fmt::format("cannot read the script '{}'.", path));
  std::ostringstream text;
  text << (path == "-" ? std::cin : file).rdbuf();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.str().substr(text.view().starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

void add_sql_command(CLI::App& app) {
  const auto arguments = std::make_shared<SqlArguments>();
  CLI::App& command = *app.add_subcommand("sql", "Run Flink SQL from a file, from standard input or at a prompt");
  const auto repeatable = [&](const char* names, std::vector<std::string>& values, const char* help,
                              const char* value) {
    return command.add_option(names, values, help)->type_name(value)->allow_extra_args(false);
  };
  command.add_option("-f,--file", arguments->file, "Run this script")->type_name("FILE");
  repeatable("-e,--execute", arguments->texts, "Run these statements", "TEXT");
  repeatable("-i,--init", arguments->init_files, "Run this script first", "FILE");
  repeatable("-D", arguments->definitions, "Set an option, as SET does", "KEY=VALUE");
  command.add_option("-p,--parallelism", arguments->parallelism, "Set parallelism.default")->type_name("N");
  command.add_option("--output", arguments->output, "How to print results")
      ->check(CLI::IsMember({"table", "csv", "json"}));
  command.add_option("--plan", arguments->plan, "Show each job's plan as text, json or dot, and run none")
      ->expected(0, 1)
      ->default_str("text");
  command.callback([arguments] {
    const Outcome outcome = run_sql(*arguments);
    if (outcome != Outcome::succeeded) throw CLI::RuntimeError(static_cast<int>(outcome));
  });
}

}  // namespace weir::cli
