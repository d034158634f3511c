#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/spelling.hpp>
#include <weir/sql/functions/json_path.hpp>
#include <weir/table/order.hpp>
#include <weir/table/text.hpp>

namespace weir {
namespace {

void check_found_count(std::size_t count) {
  if (count > 10'000'000) throw DataError("a JSON path leads to more than ten million values");
}

std::int64_t child_count(const JsonNode& node) {
  std::int64_t count = 0;
  node.for_each_child([&](const JsonNode&) { ++count; });
  return count;
}

}  // namespace

class JsonPath::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  void parse(JsonPath& path) {
    path.lax_ = take("lax ");
    if (!path.lax_) take("strict ");
    if (!take("$")) path.steps_.push_back({.names = {name()}});
    for (std::string_view count : {".length()", ".size()"}) {
      if (rest_.ends_with(count)) path.counts_ = true, rest_.remove_suffix(count.size());
    }
    parse_steps(path.steps_, true);
    expect(rest_.find_first_not_of(' ') == std::string_view::npos);
  }

 private:
  void expect(bool holds) const {
    if (!holds)
      throw DataError(fmt::format("the JSON path '{:.200}' is malformed or not supported at '{:.20}'", text_, rest_));
  }

  bool take(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view until(std::string_view stops) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string name() {
    const std::string_view text = until(".[] ()<>=!&|");
    expect(!text.empty());
    return std::string(text);
  }

  std::optional<std::string> quoted() {
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    if (quote == '\0') return std::nullopt;
    std::string text;
    for (; !rest_.starts_with(quote); rest_.remove_prefix(1)) {
      if (rest_.starts_with('\\')) rest_.remove_prefix(1);
      expect(!rest_.empty());
      text += rest_[0];
    }
    rest_.remove_prefix(1);
    return text;
  }

  void parse_steps(std::vector<Step>& steps, bool may_filter) {
    while (true) {
      const bool deep = take("..");
      if (deep) steps.push_back({.kind = Step::Kind::descendants});
      const bool dotted = deep || take(".");
      if (take("[")) {
        steps.push_back(may_filter && take("?") ? filter() : subscript());
        expect(take("]"));
      } else if (dotted) {
        steps.push_back(take("*") ? Step{.kind = Step::Kind::every_child} : Step{.names = {name()}});
      } else {
        return;
      }
    }
  }

  Step subscript() {
    if (take("*")) return {.kind = Step::Kind::every_child};
    Step step;
    do {
      if (auto name = quoted()) {
        step.names.push_back(std::move(*name));
        continue;
      }
      const auto index = parse_integer(until(",:]"));
      if (take(":"))
        return {.kind = Step::Kind::slice,
                .indexes = {index.value_or(0), parse_integer(until("]")).value_or(std::numeric_limits<int>::max())}};
      expect(index.has_value());
      step.kind = Step::Kind::indexes;
      step.indexes.push_back(*index);
    } while (take(","));
    expect(step.indexes.empty() ? step.names.size() == 1 : step.names.empty());
    return step;
  }

  Step filter() {
    Step step{.kind = Step::Kind::filter};
    expect(take("("));
    for (bool alternative = false; step.conditions.empty() || (alternative = take("||")) || take("&&");) {
      step.conditions.push_back(condition());
      step.conditions.back().starts_alternative = alternative;
    }
    expect(take(")"));
    return step;
  }

  Condition condition() {
    Condition condition;
    expect(take("@"));
    parse_steps(condition.path, false);
    expect(
        std::all_of(condition.path.begin(), condition.path.end(), [](const Step& step) { return step.is_single(); }));
    for (const std::string_view op : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (condition.op.empty() && take(op)) condition.op = op;
    }
    if (condition.op.empty()) return condition;
    const auto text = quoted();
    condition.value = text ? *text : until(" )&|");
    JsonParser parser;
    const JsonNode* value = text ? nullptr : parser.parse(condition.value);
    expect(text || (value != nullptr && value->is_scalar()));
    condition.kind = text ? JsonNode::Kind::string : value->kind;
    return condition;
  }

  std::string_view text_;
  std::string_view rest_;
};

JsonPath::JsonPath(std::string_view text) { Parser(text).parse(*this); }

void JsonPath::follow(const Step& step, const JsonNode& node, Nodes& found) {
  const std::size_t first = found.size();
  const auto add = [&](const JsonNode& child) { found.push_back(&child); };
  if (step.kind == Step::Kind::members) {
    const JsonNode* last = nullptr;
    if (node.kind == JsonNode::Kind::object)
      node.for_each_child([&](const JsonNode& child) { last = child.key == step.names[0] ? &child : last; });
    if (last != nullptr) add(*last);
  } else if (step.kind == Step::Kind::descendants) {
    std::for_each(&node, &node + node.size, add);
  } else if (step.kind == Step::Kind::filter && node.kind == JsonNode::Kind::object) {
    if (passes(step.conditions, node)) add(node);
  } else if (step.kind == Step::Kind::every_child || step.kind == Step::Kind::filter) {
    node.for_each_child([&](const JsonNode& child) {
      if (passes(step.conditions, child)) add(child);
    });
  } else if (node.kind == JsonNode::Kind::array) {
    // The elements are laid out at the end of `found`, picked from, and removed again.
    node.for_each_child(add);
    const auto count = static_cast<std::int64_t>(found.size() - first);
    const auto place = [count](std::int64_t index) { return index < 0 ? index + count : index; };
    const auto pick = [&](std::int64_t at) { add(*found[first + at]); };
    if (step.kind == Step::Kind::slice) {
      for (std::int64_t at = std::max<std::int64_t>(place(step.indexes[0]), 0);
           at < std::min(place(step.indexes[1]), count); ++at)
        pick(at);
    } else {
      for (const std::int64_t index : step.indexes) {
        if (place(index) >= 0 && place(index) < count) pick(place(index));
      }
    }
    found.erase(found.begin() + first, found.begin() + first + count);
  }
  check_found_count(found.size());
}

bool JsonPath::passes(const std::vector<Condition>& conditions, const JsonNode& node) {
  bool all = true;
  for (const Condition& condition : conditions) {
    if (condition.starts_alternative && std::exchange(all, true)) return true;
    all = all && holds(condition, node);
  }
  return all;
}

bool JsonPath::holds(const Condition& condition, const JsonNode& node) {
  Nodes trail{&node};
  for (const Step& step : condition.path) {
    const std::size_t before = trail.size();
    follow(step, *trail.back(), trail);
    if (trail.size() == before) return condition.op == "!=";
  }
  const JsonNode& value = *trail.back();
  if (condition.op.empty() || value.kind != condition.kind) return condition.op.empty() || condition.op == "!=";
  const int order = value.kind == JsonNode::Kind::number
                        ? compare_stored(*parse_double(value.text), *parse_double(condition.value))
                        : value.text.compare(condition.value);
  if (condition.op == "!=") return order != 0;
  return condition.op.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string::npos;
}

const JsonNode* JsonPath::find(const JsonNode& root) {
  found_.assign(1, &root);
  bool single = true;
  for (const Step& step : steps_) {
    if (single && found_.empty() && !lax_) return nullptr;
    single &= step.is_single();
    next_.clear();
    for (const JsonNode* node : found_) follow(step, *node, next_);
    found_.swap(next_);
  }
  if (single && (found_.empty() || !counts_)) return found_.empty() ? nullptr : found_[0];
  if (counts_) {
    if (single && found_[0]->is_scalar()) return nullptr;
    count_ = std::to_string(single ? child_count(*found_[0]) : std::ssize(found_));
    made_.assign(1, {.kind = JsonNode::Kind::number, .text = count_});
    return made_.data();
  }
  made_.assign(1, {.kind = JsonNode::Kind::array});
  for (const JsonNode* node : found_) {
    made_.insert(made_.end(), node, node + node->size);
    check_found_count(made_.size());
  }
  made_[0].size = static_cast<std::uint32_t>(made_.size());
  return made_.data();
}

}  // namespace weir
