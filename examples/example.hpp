#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weir {
class Environment;
class JobClient;
struct JobGraph;
}  // namespace weir

namespace weir::examples {

struct Flag {
  std::string name;  ///< Without its dashes.
  std::string help;
  std::string default_value;
  /// Empty if it takes any value.
  std::vector<std::string> choices;
};

/// The flags that were given, by name, and the defaults of the others.
class Arguments {
 public:
  explicit Arguments(const std::vector<Flag>& flags);

  void set(const std::string& name, std::string value);
  [[nodiscard]] const std::string& text(const std::string& name) const;
  /// Throws ConfigError unless it is a whole number from `least` to `most`.
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t least, std::int64_t most) const;

 private:
  std::map<std::string, std::string> values_;
};

struct Example {
  std::string name;
  std::string help;
  std::vector<Flag> flags;
  /// Adds the job to an environment. Its output is what it prints: see Environment::capture_printed_lines.
  void (*build)(Environment& env, const Arguments& arguments) = nullptr;
  /// Whether it ends by itself when it is given no flags.
  bool bounded = true;
  /// If set, it is called once the job has started, and returns when the job has ended.
  void (*watch)(const JobGraph& graph, const JobClient& job, const Arguments& arguments) = nullptr;
};

[[nodiscard]] const std::vector<Example>& all_examples();
/// Throws ConfigError, suggesting the nearest name.
[[nodiscard]] const Example& find_example(std::string_view name);

void word_count(Environment& env, const Arguments& arguments);
void socket_word_count(Environment& env, const Arguments& arguments);
void late_data(Environment& env, const Arguments& arguments);
void fraud_detection(Environment& env, const Arguments& arguments);
void embedded_sql(Environment& env, const Arguments& arguments);
void recovery(Environment& env, const Arguments& arguments);
void resume(Environment& env, const Arguments& arguments);
void backpressure(Environment& env, const Arguments& arguments);
void watch_backpressure(const JobGraph& graph, const JobClient& job, const Arguments& arguments);

}  // namespace weir::examples
