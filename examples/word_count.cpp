// Counts words. It prints a running count for each, so a word's last line holds its total.

#include <cstdint>
#include <string>

#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {
namespace {

struct WordCount {
  std::string word;
  std::int64_t count = 0;
};

DataStream<std::string> lines_of(Environment& env, const std::string& path) {
  if (!path.empty()) return env.read_lines(path);
  return env.from_elements<std::string>({"the river meets the weir", "the weir holds the river", "the river runs on"});
}

}  // namespace

void word_count(Environment& env, const Arguments& arguments) {
  lines_of(env, arguments.text("input"))
      .flat_map<WordCount>([](const std::string& line, Collector<WordCount>& out) {
        for (const std::string_view word : split_words(line)) out.emplace(word, 1);
      })
      .key_by(&WordCount::word)
      .sum(&WordCount::count)
      .print([](const WordCount& total, Line& line) { line << total.word << ' ' << total.count; });
}

}  // namespace weir::examples
