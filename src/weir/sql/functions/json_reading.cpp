#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/executors.hpp>
#include <weir/sql/functions/json_path.hpp>
#include <weir/sql/functions/json_text.hpp>
#include <weir/table/nested.hpp>
#include <weir/table/text.hpp>

namespace weir {
namespace {

/// Follows a call's path, its second argument, in documents.
class PathFinder {
 public:
  explicit PathFinder(const Expr& call) : name_(call.name), paths_(call.args[1]) {}

  /// Nullptr if the document is malformed, or has nothing or null there.
  const JsonNode* find(std::string_view json, std::string_view path_text) {
    JsonPath& path = paths_(path_text);
    lax_ = path.is_lax();
    const JsonNode* root = parser_.parse(json);
    const JsonNode* node = root != nullptr ? path.find(*root) : nullptr;
    return node != nullptr && node->kind != JsonNode::Kind::null ? node : nullptr;
  }

  /// Whether the last path, in finding nothing of use, gave an empty result rather than an error.
  [[nodiscard]] bool is_lax() const { return lax_; }

  [[noreturn]] void fail(std::string_view json, std::string_view path) const {
    throw DataError(fmt::format("{} found no fitting value at '{:.200}' in {:.200}", name_, path, json));
  }

 private:
  std::string name_;
  Compiled<JsonPath> paths_;
  JsonParser parser_;
  bool lax_ = false;
};

/// A scalar without quotes; anything else as JSON. It may view `scratch`.
std::string_view plain_text(const JsonNode& node, std::string& scratch) {
  if (node.kind == JsonNode::Kind::string) return node.text;
  scratch.clear();
  append_json(scratch, node);
  return scratch;
}

constexpr auto json_exists = [](const Expr& call) {
  return [finder = PathFinder(call)](std::string_view json, std::string_view path,
                                     std::string_view on_error) mutable -> std::optional<bool> {
    const bool found = finder.find(json, path) != nullptr;
    if (found || finder.is_lax()) return found;
    if (on_error == "ERROR") finder.fail(json, path);
    return on_error == "UNKNOWN" ? std::nullopt : std::optional(on_error == "TRUE");
  };
};

// The places of JSON_VALUE's behaviours among its arguments. Each is followed by its default.
constexpr std::size_t value_on_empty = 3;
constexpr std::size_t value_on_error = 5;

std::optional<DataType> json_value_type(Exprs& args) {
  const DataType type = args[2]->type.is(TypeKind::null) ? DataType::string() : args[2]->type;
  if (type.is_nested()) return std::nullopt;
  for (const std::size_t behaviour : {value_on_empty, value_on_error})
    args[behaviour + 1] = make_cast(args[behaviour + 1], type);
  return type;
}

Kernel json_value_kernel(const Expr& call, const EvaluationContext& context) {
  return [type = call.type, parse = text_parser(call.type), zone = context.zone, finder = PathFinder(call)](
             KernelArgs args, std::size_t rows) mutable {
    Column out(type);
    out.reserve(rows);
    std::string scratch;
    for (std::size_t row = 0; row < rows; ++row) {
      const auto text = [&](std::size_t arg) { return args[arg]->values<std::string_view>()[row]; };
      if (args[0]->is_null(row) || args[1]->is_null(row)) {
        out.push_null();
        continue;
      }
      const JsonNode* node = finder.find(text(0), text(1));
      const bool scalar = node != nullptr && node->is_scalar();
      if (scalar && parse(plain_text(*node, scratch), out, zone)) continue;
      const std::size_t behaviour = finder.is_lax() && !scalar ? value_on_empty : value_on_error;
      if (text(behaviour) == "ERROR") finder.fail(text(0), text(1));
      out.push_value(text(behaviour) == "DEFAULT" ? args[behaviour + 1]->at(row) : ValueView());
    }
    return out;
  };
}

std::optional<DataType> json_query_type(Exprs& args) {
  const DataType& type = args[2]->type;
  if (type.is(TypeKind::null) || type.is_string()) return DataType::string();
  return type.is(TypeKind::array) && type.element().is_string() ? std::optional(DataType::array(DataType::string()))
                                                                : std::nullopt;
}

void append_query_result(std::string& out, const JsonNode& node, bool wrapped, bool as_array) {
  if (!as_array) {
    append_json(out += wrapped ? "[" : "", node);
    out += wrapped ? "]" : "";
    return;
  }
  std::string scratch;
  const auto add = [&](const JsonNode& element) {
    append_element(out, element.kind == JsonNode::Kind::null ? ValueView() : ValueView(plain_text(element, scratch)));
  };
  wrapped ? add(node) : node.for_each_child(add);
}

constexpr auto json_query = [](const Expr& call) {
  return [finder = PathFinder(call), as_array = call.type.is(TypeKind::array)](
             std::string& out, std::string_view json, std::string_view path, ValueView /*type*/,
             std::string_view wrapper, std::string_view on_empty, std::string_view on_error) mutable {
    const JsonNode* node = finder.find(json, path);
    const bool array = node != nullptr && node->kind == JsonNode::Kind::array;
    const bool wrapped = wrapper == "UNCONDITIONAL" || (wrapper == "CONDITIONAL" && !array);
    if (node != nullptr && (wrapped || array || (!as_array && !node->is_scalar())))
      return append_query_result(out, *node, wrapped, as_array), true;
    const std::string_view behaviour = finder.is_lax() ? on_empty : on_error;
    if (behaviour == "ERROR") finder.fail(json, path);
    if (!as_array) out = behaviour == "EMPTY ARRAY" ? "[]" : "{}";
    return behaviour != "NULL";
  };
};

constexpr auto is_json = [](const Expr&) {
  return [parser = JsonParser()](ValueView json, std::string_view kind) mutable {
    const JsonNode* root = parser.parse(json.as<std::string_view>());
    return root != nullptr && (kind == "VALUE" || kind == (root->is_scalar()                     ? "SCALAR"
                                                           : root->kind == JsonNode::Kind::array ? "ARRAY"
                                                                                                 : "OBJECT"));
  };
};

constexpr auto json_unquote = [](const Expr&) {
  return [parser = JsonParser()](Column& out, std::string_view text) mutable {
    const JsonNode* root = text.starts_with('"') && text.ends_with('"') ? parser.parse(text) : nullptr;
    return root != nullptr ? out.keep(root->text) : text;
  };
};

constexpr Function json_reading_table[] = {
    {.name = "IS JSON",
     .parameters = "text STRING, kind KEYWORD = 'VALUE'",
     .result = "BOOLEAN",
     .syntax = "text IS [NOT] JSON [VALUE | SCALAR | ARRAY | OBJECT]",
     .help = "Whether it is valid JSON of that kind. FALSE for NULL.",
     .example = {"'[1]' IS JSON ARRAY", "TRUE"},
     .body = prepared(is_json),
     .nulls = Nulls::never},
    {.name = "JSON_EXISTS",
     .parameters = "json STRING, path STRING, on_error KEYWORD = 'FALSE'",
     .result = "BOOLEAN",
     .syntax = "JSON_EXISTS(json, path [TRUE | FALSE | UNKNOWN | ERROR ON ERROR])",
     .help = "Whether the path leads to a value other than null.",
     .example = {R"(JSON_EXISTS('{"a": [1]}', '$.a[0]'))", "TRUE"},
     .body = prepared(json_exists)},
    {.name = "JSON_VALUE",
     .parameters = "json STRING, path STRING, type ANY = NULL, on_empty KEYWORD = 'NULL', default ANY = NULL, on_error "
                   "KEYWORD = 'NULL', default ANY = NULL",
     .result = "STRING or type",
     .syntax = "JSON_VALUE(json, path [RETURNING type] [NULL | ERROR | DEFAULT value ON EMPTY] [... ON ERROR])",
     .help = "The scalar at the path. Finding none counts as empty under a `lax` path, and otherwise as an error; both "
             "give NULL unless told.",
     .example = {R"(JSON_VALUE('{"a": {"b": 7}}', '$.a.b' RETURNING INTEGER))", "7"},
     .body = {.prepare = json_value_kernel, .adds_nulls = true},
     .type = json_value_type},
    {.name = "JSON_QUERY",
     .parameters = "json STRING, path STRING, type ANY = NULL, wrapper KEYWORD = 'WITHOUT', on_empty KEYWORD = 'NULL', "
                   "on_error KEYWORD = 'NULL'",
     .result = "STRING or ARRAY<STRING>",
     .syntax = "JSON_QUERY(json, path [RETURNING ARRAY<STRING>] [WITH CONDITIONAL | UNCONDITIONAL ARRAY WRAPPER] "
               "[NULL | ERROR | EMPTY ARRAY | EMPTY OBJECT ON EMPTY] [... ON ERROR])",
     .help = "The array or object at the path. A wrapper puts it in an array: always, or unless it is one.",
     .example = {R"(JSON_QUERY('[{"a": 1}, {"a": 2}]', '$[*].a'))", "[1,2]"},
     .body = prepared(json_query),
     .type = json_query_type},
    {.name = "JSON_UNQUOTE",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "The content of a JSON string. Any other text stays as it is.",
     .example = {R"(JSON_UNQUOTE('"caf\u00e9"'))", "café"},
     .body = prepared(json_unquote)},
};

}  // namespace

std::span<const Function> json_reading_functions() { return json_reading_table; }

}  // namespace weir
