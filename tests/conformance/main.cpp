// Runs files of answers recorded from Apache Flink through the public API.

#include <cstdio>
#include <exception>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <weir/core/errors.hpp>

#include "cases.hpp"

namespace weir::conformance {
namespace {

std::vector<Json> read_documents(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw Error(fmt::format("cannot read '{}'", path));
  std::vector<Json> documents;
  while (!(file >> std::ws).eof()) file >> documents.emplace_back();
  if (documents.empty()) throw Error(fmt::format("'{}' holds no cases", path));
  return documents;
}

struct Tally {
  int passed = 0;
  int failed = 0;

  void check(const Json& test, Outcome (*run)(const Json&)) {
    std::string problem;
    try {
      const Outcome outcome = run(test);
      if (outcome.actual != outcome.expected) {
        problem = fmt::format("expected {}\n  but got  {}", outcome.expected.dump(), outcome.actual.dump());
      }
    } catch (const std::exception& error) {
      problem = error.what();
    }
    ++(problem.empty() ? passed : failed);
    if (!problem.empty()) fmt::print("FAILED {}\n  {}\n", test.value("name", "a case without a name"), problem);
  }
};

int run(const std::string& kind, const std::vector<std::string>& paths) {
  Tally tally;
  for (const std::string& path : paths) {
    for (const Json& document : read_documents(path)) {
      // The key groups are recorded beside the job graphs, so either kind takes them.
      if (kind != "windows" && document.contains("maxParallelisms")) {
        for (const Json& test : key_group_cases(document)) tally.check(test, run_key_group_case);
      } else {
        tally.check(document, kind == "windows" ? run_window_case : run_job_graph_case);
      }
    }
  }
  fmt::print("{} passed, {} failed\n", tally.passed, tally.failed);
  return tally.failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace weir::conformance

int main(int argc, char** argv) {
  const std::string kind = argc > 2 ? argv[1] : "";
  if (kind != "jobgraph" && kind != "windows" && kind != "keygroups") {
    fmt::print(stderr, "usage: conformance jobgraph|windows|keygroups FILE...\n");
    return 2;
  }
  try {
    return weir::conformance::run(kind, {argv + 2, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "conformance: {}\n", error.what());
    return 2;
  }
}
