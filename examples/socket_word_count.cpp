// Counts the words that arrive on a socket (try `nc -lk 9999`), and shows how chaining shapes a plan.

#include <cstdint>
#include <string>
#include <utility>

#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {

void socket_word_count(Environment& env, const Arguments& arguments) {
  using Count = std::pair<std::string, std::int64_t>;

  const auto words =
      env.socket_text_stream(arguments.text("host"), static_cast<int>(arguments.integer("port", 1, 65535)))
          .flat_map<std::string>([](const std::string& line, Collector<std::string>& out) {
            for (const std::string_view word : split_words(line)) out.emplace(word);
          })
          .filter([](const std::string& word) { return !word.empty(); });

  const std::string& chaining = arguments.text("chaining");
  if (chaining == "off") env.disable_operator_chaining();
  if (chaining == "isolate-filter") words.disable_chaining();
  if (chaining == "split-at-filter") words.start_new_chain();

  words.map([](std::string word) { return Count(std::move(word), 1); })
      .key_by(&Count::first)
      .sum(&Count::second)
      .print([](const Count& count, Line& line) { line << count.first << ' ' << count.second; })
      .set_parallelism(1);
}

}  // namespace weir::examples
