#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include <weir/core/time.hpp>

namespace weir {

enum class OptionType { text, boolean, integer, number, duration, memory_size, choice };

struct OptionSpec {
  std::string_view key;
  OptionType type = OptionType::text;
  /// Empty if it has none.
  std::string_view default_value;
  std::string_view help;
  /// For a choice: the values, in lower case, with '|' between them. For an integer: the least value.
  std::string_view allowed;
};

/// Every option of a job or a cluster.
[[nodiscard]] std::span<const OptionSpec> known_options();
/// Whether this is one of Flink's options that mean nothing without a JVM or a network.
[[nodiscard]] bool is_ignored_option(std::string_view key);
/// The current name of an option that Flink has renamed, else the key itself.
[[nodiscard]] std::string_view current_option_name(std::string_view key);

/// Options, under Flink's names. Every value in it has been checked against known_options().
class Configuration {
 public:
  /// Throws ConfigError for an unknown key, suggesting the nearest, or for a value that does not fit.
  Configuration& set(std::string_view key, std::string_view value);
  /// From "key=value", as typed after -D.
  Configuration& set_assignment(std::string_view assignment);
  void reset(std::string_view key);

  /// Whether it was set, as opposed to having a default.
  [[nodiscard]] bool contains(std::string_view key) const;
  /// What was set.
  [[nodiscard]] const std::map<std::string, std::string, std::less<>>& values() const { return values_; }

  // The value, else the default, else empty, false or zero. The key must be known and of that type.
  /// A choice comes in lower case.
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] bool boolean(std::string_view key) const;
  [[nodiscard]] std::int64_t integer(std::string_view key) const;
  [[nodiscard]] double number(std::string_view key) const;
  [[nodiscard]] Duration duration(std::string_view key) const;
  [[nodiscard]] std::uint64_t memory_size(std::string_view key) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace weir
