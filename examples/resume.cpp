// Writes to files exactly once. Kill it at any moment and run it again, at any parallelism:
//
//     weir example resume --output out --checkpoints state

#include <chrono>
#include <cstdint>

#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {

void resume(Environment& env, const Arguments& arguments) {
  if (const std::string& folder = arguments.text("checkpoints"); !folder.empty()) {
    env.enable_checkpointing(std::chrono::milliseconds(arguments.integer("interval", 1, 3'600'000)), folder);
    env.restore_from(folder);
  }
  const std::int64_t keys = arguments.integer("keys", 1, 1'000'000'000);

  const auto numbers = env.from_sequence(0, arguments.integer("count", 1, 1'000'000'000'000) - 1).uid("numbers");
  const auto lines = numbers.key_by([keys](std::int64_t number) { return number % keys; })
                         .map_with_state<std::int64_t>([keys](std::int64_t number, std::int64_t& visits) {
                           return std::pair(number % keys, ++visits);
                         })
                         .uid("visits");
  const auto format = [](const std::pair<std::int64_t, std::int64_t>& visit, Line& line) {
    line << "key " << visit.first << " visit " << visit.second;
  };
  const std::string& output = arguments.text("output");
  (output.empty() ? lines.print(format) : lines.write_lines(output, format)).uid("output");
}

}  // namespace weir::examples
