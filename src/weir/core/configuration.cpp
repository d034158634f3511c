#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include <weir/core/configuration.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/log.hpp>
#include <weir/core/spelling.hpp>
#include <weir/core/units.hpp>

namespace weir {
namespace {

const OptionSpec* find_option(std::string_view key) {
  const auto options = known_options();
  const auto found = std::ranges::find(options, key, &OptionSpec::key);
  return found == options.end() ? nullptr : &*found;
}

std::optional<std::string_view> find_choice(std::string_view choices, std::string_view value) {
  while (!choices.empty()) {
    const std::string_view choice = choices.substr(0, choices.find('|'));
    if (equal_ignoring_case(choice, value)) return choice;
    choices.remove_prefix(std::min(choices.size(), choice.size() + 1));
  }
  return std::nullopt;
}

/// What the value should have been, or nothing if it is fine.
std::string expectation_missed(const OptionSpec& option, std::string_view value) {
  switch (option.type) {
    case OptionType::text:
      return "";
    case OptionType::boolean:
      return parse_option_bool(value) ? "" : "true or false";
    case OptionType::integer: {
      const auto given = parse_option_integer(value);
      const auto least = parse_option_integer(option.allowed);
      if (given && given >= least && *given <= INT32_MAX) return "";
      return least ? fmt::format("a whole number from {} to {}", *least, INT32_MAX) : "a whole number";
    }
    case OptionType::number:
      return parse_option_number(value) >= 0 ? "" : "a number that is not negative";
    case OptionType::duration: {
      constexpr Duration longest = std::chrono::years(100);  // It must fit in nanoseconds, beside the clock's reading.
      const auto given = parse_duration(value);
      return given && *given <= longest ? "" : "a duration such as '500 ms', '10 s' or '5 min', of at most 100 years";
    }
    case OptionType::memory_size:
      return parse_memory_size(value) ? "" : "a size such as '64 mb' or '2 gb'";
    case OptionType::choice:
      return find_choice(option.allowed, value) ? "" : fmt::format("one of {}", option.allowed);
  }
  return "";
}

}  // namespace

Configuration& Configuration::set(std::string_view key, std::string_view value) {
  const OptionSpec* option = find_option(current_option_name(key));
  if (option == nullptr && is_ignored_option(key)) {
    log::info("The option '{}' has no effect in Weir.", key);
    values_[std::string(key)] = value;
    return *this;
  }
  if (option == nullptr) {
    std::vector<std::string> keys;
    for (const OptionSpec& known : known_options()) keys.emplace_back(known.key);
    throw ConfigError(fmt::format("unknown option '{}'.{}", key, did_you_mean(key, keys)));
  }
  if (option->key == "state.backend.type" && !find_choice(option->allowed, value)) {
    throw ConfigError(
        fmt::format("Weir has no '{}' state back end: state lives in memory, and its checkpoints are "
                    "incremental. Remove '{}', or set it to 'hashmap'.",
                    value, key));
  }
  if (const std::string expected = expectation_missed(*option, value); !expected.empty()) {
    throw ConfigError(fmt::format("the option '{}' cannot be '{}': it takes {}", key, value, expected));
  }
  values_[std::string(option->key)] = value;
  return *this;
}

Configuration& Configuration::set_assignment(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw ConfigError(fmt::format("'{}' is not of the form key=value", assignment));
  return set(assignment.substr(0, equals), assignment.substr(equals + 1));
}

void Configuration::reset(std::string_view key) { values_.erase(std::string(current_option_name(key))); }

bool Configuration::contains(std::string_view key) const { return values_.contains(key); }

std::string Configuration::text(std::string_view key) const {
  const OptionSpec* option = find_option(key);
  if (option == nullptr) throw ConfigError(fmt::format("unknown option '{}'", key));
  const auto found = values_.find(key);
  const std::string_view value = found == values_.end() ? option->default_value : found->second;
  return std::string(option->type == OptionType::choice ? find_choice(option->allowed, value).value_or("") : value);
}

bool Configuration::boolean(std::string_view key) const { return parse_option_bool(text(key)).value_or(false); }

std::int64_t Configuration::integer(std::string_view key) const { return parse_option_integer(text(key)).value_or(0); }

double Configuration::number(std::string_view key) const { return parse_option_number(text(key)).value_or(0); }

Duration Configuration::duration(std::string_view key) const { return parse_duration(text(key)).value_or(Duration(0)); }

std::uint64_t Configuration::memory_size(std::string_view key) const {
  return parse_memory_size(text(key)).value_or(0);
}

}  // namespace weir
