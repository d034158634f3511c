#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/executors.hpp>
#include <weir/sql/functions/json_document.hpp>
#include <weir/sql/functions/json_text.hpp>

namespace weir {
namespace {

/// The JSON text of a member or an element. What a JSON constructor gives is nested, not quoted as other text is.
ExprPtr as_json_text(const ExprPtr& value) {
  return value->is_call("JSON_OBJECT") || value->is_call("JSON_ARRAY") || value->is_call("JSON")
             ? value
             : make_call("JSON_STRING", {value});
}

std::optional<DataType> json_object_type(Exprs& args) {
  if (args.size() % 2 == 0) return std::nullopt;
  for (std::size_t key = 1; key < args.size(); key += 2) {
    if (!args[key]->type.is_string()) return std::nullopt;
    args[key + 1] = as_json_text(args[key + 1]);
  }
  return DataType::string();
}

std::optional<DataType> json_array_type(Exprs& args) {
  std::transform(args.begin() + 1, args.end(), args.begin() + 1, as_json_text);
  return DataType::string();
}

std::string_view json_or_null(const Column& column, std::size_t row) {
  return column.is_null(row) ? "null" : column.values<std::string_view>()[row];
}

Kernel json_object_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return variadic_kernel(call.type, [keep_nulls = literal_text(call.args[0]) == "NULL",
                                     members = std::vector<std::pair<std::string_view, std::string_view>>()](
                                        std::string& out, KernelArgs args, std::size_t row) mutable {
    members.clear();
    for (std::size_t key = 1; key < args.size(); key += 2) {
      if (args[key]->is_null(row)) throw DataError("a key of JSON_OBJECT is NULL");
      if (keep_nulls || !args[key + 1]->is_null(row))
        members.emplace_back(args[key]->values<std::string_view>()[row], json_or_null(*args[key + 1], row));
    }
    append_json_members(out, members, [&](std::string_view value) { out += value; });
    return true;
  });
}

Kernel json_array_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return variadic_kernel(call.type, [keep_nulls = literal_text(call.args[0]) == "NULL"](
                                        std::string& out, KernelArgs args, std::size_t row) {
    out += '[';
    for (const ColumnPtr& element : args.subspan(1)) {
      if (keep_nulls || !element->is_null(row))
        out.append(out.size() > 1 ? "," : "").append(json_or_null(*element, row));
    }
    out += ']';
    return true;
  });
}

constexpr auto json_of_value = [](const Expr& call) {
  return [type = call.args[0]->type](std::string& out, ValueView value) {
    append_json(out, value, type);
    return !value.is_null();
  };
};

constexpr auto checked_json = [](const Expr&) {
  return [parser = JsonParser()](std::string& out, std::string_view text) mutable {
    if (text.find_first_not_of(' ') == std::string_view::npos) return false;
    const JsonNode* root = parser.parse(text);
    if (root == nullptr) throw DataError(fmt::format("the argument of JSON is not valid JSON: {:.200}", text));
    append_json(out, *root);
    return true;
  };
};

constexpr Function json_writing_table[] = {
    {.name = "JSON_STRING",
     .parameters = "value ANY",
     .result = "STRING",
     .help = "Any value as JSON. Keys are sorted.",
     .example = {"JSON_STRING(MAP['b', ARRAY[1], 'a', NULL])", R"({"a":null,"b":[1]})"},
     .body = prepared(json_of_value)},
    {.name = "JSON_OBJECT",
     .parameters = "on_null KEYWORD, [member ANY...]",
     .result = "STRING",
     .syntax = "JSON_OBJECT([KEY] key VALUE value, ... [NULL | ABSENT ON NULL])",
     .help = "An object. NULL becomes `null` unless told.",
     .example = {"JSON_OBJECT('a' VALUE JSON_ARRAY(1), 'b' VALUE 'x')", R"({"a":[1],"b":"x"})"},
     .body = {json_object_kernel},
     .type = json_object_type,
     .nulls = Nulls::never},
    {.name = "JSON_ARRAY",
     .parameters = "on_null KEYWORD, [element ANY...]",
     .result = "STRING",
     .syntax = "JSON_ARRAY(value, ... [NULL | ABSENT ON NULL])",
     .help = "An array. NULL is left out unless told.",
     .example = {"JSON_ARRAY(1, 'x', TRUE)", R"([1,"x",true])"},
     .body = {json_array_kernel},
     .type = json_array_type,
     .nulls = Nulls::never},
    {.name = "JSON",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "Marks text as JSON, so that the two above nest it rather than quote it.",
     .example = {"JSON_ARRAY(JSON('[1, 2]'), '[1, 2]')", R"([[1,2],"[1, 2]"])"},
     .body = prepared(checked_json)},
    {.name = "JSON_QUOTE",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "Text as a JSON string, in ASCII.",
     .example = {"JSON_QUOTE('café')", R"("caf\u00e9")"},
     .body = each_row([](std::string& out, std::string_view text) { append_json_string(out, text, true); })},
};

}  // namespace

std::span<const Function> json_writing_functions() { return json_writing_table; }

}  // namespace weir
