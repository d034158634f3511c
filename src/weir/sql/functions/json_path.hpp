#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weir/sql/functions/json_document.hpp>

namespace weir {

/// A path such as `lax $.items[?(@.price > 5)].name`. docs/sql-types.md has the syntax. For one thread.
class JsonPath {
 public:
  /// Throws DataError if it is malformed or uses what Weir lacks.
  explicit JsonPath(std::string_view text);

  /// In lax mode, finding nothing is an empty result; in strict mode, the default, it is an error.
  [[nodiscard]] bool is_lax() const { return lax_; }

  /// The value that the path leads to, until the next call; nullptr if there is none. A path that can lead to several
  /// gives an array of them.
  [[nodiscard]] const JsonNode* find(const JsonNode& root);

 private:
  struct Step;
  /// `@path op value`, or without `op` whether the path exists.
  struct Condition {
    std::vector<Step> path;
    std::string op;
    JsonNode::Kind kind = JsonNode::Kind::null;
    std::string value;
    bool starts_alternative = false;  ///< It follows `||` rather than `&&`.
  };
  struct Step {
    enum class Kind : std::uint8_t { members, indexes, slice, every_child, descendants, filter };
    Kind kind = Kind::members;
    std::vector<std::string> names;
    std::vector<std::int64_t> indexes;  ///< Of a slice: its start and end.
    std::vector<Condition> conditions;

    [[nodiscard]] bool is_single() const { return kind <= Kind::indexes && names.size() + indexes.size() == 1; }
  };
  class Parser;
  using Nodes = std::vector<const JsonNode*>;

  static void follow(const Step& step, const JsonNode& node, Nodes& found);
  static bool passes(const std::vector<Condition>& conditions, const JsonNode& node);
  static bool holds(const Condition& condition, const JsonNode& node);

  bool lax_ = false;
  bool counts_ = false;  ///< It ends with `.length()`.
  std::vector<Step> steps_;
  Nodes found_;
  Nodes next_;
  std::vector<JsonNode> made_;
  std::string count_;
};

}  // namespace weir
