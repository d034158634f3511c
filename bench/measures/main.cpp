// The engine's own figures: `engine [NAME...]`, or all of them.

#include <algorithm>
#include <cstdio>
#include <span>
#include <string_view>

#include <fmt/core.h>

#include "measures.hpp"

int main(int argc, char** argv) {
  using namespace weir::bench;
  const std::span<char*> wanted(argv + 1, argv + argc);
  const std::pair<std::string_view, void (*)()> measures[] = {{"idle", measure_idle},
                                                              {"latency", measure_latency},
                                                              {"backpressure", measure_backpressure},
                                                              {"keys", measure_keys},
                                                              {"state", measure_state}};
  int run = 0;
  for (const auto& [name, measure] : measures) {
    if (!wanted.empty() && std::ranges::count(wanted, name) == 0) continue;
    fmt::print("== {}\n", name);
    measure();
    std::fflush(stdout);
    ++run;
  }
  if (run == 0) fmt::print(stderr, "usage: engine [idle] [latency] [backpressure] [keys] [state]\n");
  return run == 0 ? 1 : 0;
}
