#include <algorithm>
#include <unordered_map>
#include <vector>

#include <weir/sql/functions/executors.hpp>
#include <weir/sql/functions/string_operations.hpp>
#include <weir/sql/functions/unicode.hpp>
#include <weir/table/short_copy.hpp>
#include <weir/table/text.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

using Text = std::string_view;
using Integer = std::int64_t;

Integer character_count(Text text) { return static_cast<Integer>(count_characters(text)); }

Kernel concat_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return [type = call.type](KernelArgs args, std::size_t rows) {
    Column out(type, rows);
    for (const ColumnPtr& arg : args) out.add_nulls(*arg);
    for (std::size_t row = 0; row < rows; ++row) {
      if (out.is_null(row)) continue;
      std::size_t size = 0;
      for (const ColumnPtr& arg : args) size += arg->values<Text>()[row].size();
      if (size > max_value_size) check_value_size("CONCAT", size);
      char* next = out.allocate(size);
      out.mutable_values<Text>()[row] = {next, size};
      for (const ColumnPtr& arg : args) next = copy_text(next, arg->values<Text>()[row]);
    }
    return out;
  };
}

std::optional<DataType> concat_type(Exprs& args) {
  if (std::all_of(args.begin(), args.end(), [](const ExprPtr& arg) { return arg->type.is_binary(); }))
    return DataType::bytes();
  Integer length = 0;
  bool fixed = true;
  for (ExprPtr& arg : args) {
    if (!can_assign(arg->type, DataType::string())) return std::nullopt;
    arg = coerce(arg, DataType::string());
    length = std::min<Integer>(length + arg->type.length(), DataType::max_length);
    fixed &= arg->type.is(TypeKind::character);
  }
  return fixed ? DataType::character(static_cast<int>(length)) : DataType::varchar(static_cast<int>(length));
}

Kernel concat_ws_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return variadic_kernel(call.type, [](std::string& out, KernelArgs args, std::size_t row) {
    Text separator;
    for (const ColumnPtr& arg : args.subspan(1)) {
      if (!arg->is_null(row))
        out.append(std::exchange(separator, args[0]->values<Text>()[row])).append(arg->values<Text>()[row]);
    }
    return !args[0]->is_null(row);
  });
}

Kernel printf_kernel(const Expr& call, const EvaluationContext& context) {
  std::vector<DataType> types;
  for (std::size_t i = 1; i < call.args.size(); ++i) types.push_back(call.args[i]->type);
  return variadic_kernel(call.type, [types, zone = context.zone](std::string& out, KernelArgs args, std::size_t row) {
    return !args[0]->is_null(row) &&
           format_like_java(out, args[0]->values<Text>()[row], args.subspan(1), types, row, zone);
  });
}

Kernel elt_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return variadic_kernel(call.type, [](std::string& out, KernelArgs args, std::size_t row) {
    const Integer index = args[0]->values<Integer>()[row];
    if (index < 1 || index >= std::ssize(args) || args[index]->is_null(row)) return false;
    out = args[index]->values<Text>()[row];
    return true;
  });
}

std::optional<DataType> elt_type(Exprs& args) {
  const auto type = coerce_to_common(std::span(args).subspan(1));
  return type && (type->is_string() || type->is_binary()) ? type : std::nullopt;
}

constexpr auto trim_by_keyword = [](const Expr& call) {
  return [leading = literal_text(call.args[0]) != "TRAILING", trailing = literal_text(call.args[0]) != "LEADING"](
             Text, Text characters, Text text) { return trim_characters(text, characters, leading, trailing); };
};

constexpr auto translate_characters = [](const Expr&) {
  return [from = std::string(), to = std::string(), mapping = std::unordered_map<std::int32_t, std::string>()](
             std::string& out, Text text, ValueView old_characters, ValueView new_characters) mutable {
    if (from != old_characters.as<Text>() || to != new_characters.as<Text>()) {
      mapping.clear();
      Text olds = from = old_characters.as<Text>();
      Text news = to = new_characters.as<Text>();
      while (!olds.empty()) mapping.emplace(take_code_point(olds), take_character(news));
    }
    while (!text.empty()) {
      const Text rest = text;
      const auto found = mapping.find(take_code_point(text));
      out += found != mapping.end() ? Text(found->second) : rest.substr(0, rest.size() - text.size());
    }
  };
};

Text reverse_characters(Column& out, Text text) {
  char* const start = out.allocate(text.size());
  for (Text rest = text; !rest.empty();) {
    const Text character = take_character(rest);
    copy_text(start + rest.size(), character);
  }
  return {start, text.size()};
}

/// FALSE for NULL and for empty text.
bool all_characters(ValueView value, bool (*test)(std::int32_t)) {
  Text text = value.as<Text>();
  bool all = !text.empty();
  while (all && !text.empty()) all = test(take_code_point(text));
  return all;
}

std::optional<DataType> test_of_any_as_text(Exprs& args) {
  args[0] = coerce(args[0], DataType::string());
  return DataType::boolean();
}

std::optional<DataType> two_texts_or_binaries(Exprs& args) {
  const auto type = coerce_to_common(args);
  return type && (type->is_string() || type->is_binary()) ? std::optional(DataType::boolean()) : std::nullopt;
}

constexpr Body substring_body =
    each_row([](Text text, Integer start, Integer length) { return substring(text, start, length); });

constexpr Function string_table[] = {
    {.name = "||",
     .parameters = "a ANY, b ANY",
     .result = "STRING",
     .syntax = "a || b",
     .help = "Two texts, or two binary values, one after the other.",
     .example = {"'tea' || 'pot'", "teapot"},
     .body = {concat_kernel},
     .type = concat_type},
    {.name = "CONCAT",
     .parameters = "text ANY...",
     .result = "STRING",
     .help = "The same for any number of values.",
     .example = {"CONCAT('a', '-', 'b')", "a-b"},
     .body = {concat_kernel},
     .type = concat_type},
    {.name = "CONCAT_WS",
     .parameters = "separator STRING, text STRING...",
     .result = "STRING",
     .help = "Joins with a separator, and skips NULLs.",
     .example = {"CONCAT_WS('-', 'a', NULL, 'b')", "a-b"},
     .body = {concat_ws_kernel}},
    {.name = "CHAR_LENGTH",
     .alias = "CHARACTER_LENGTH",
     .parameters = "text STRING",
     .result = "INT",
     .help = "Counts characters, not bytes.",
     .example = {"CHAR_LENGTH('écluse')", "6"},
     .body = each_row([](Text text) { return character_count(text); })},
    {.name = "UPPER",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "In upper case.",
     .example = {"UPPER('Größe')", "GRÖSSE"},
     .body = each_row([](Column& out, Text text) { return upper_case(out, text); })},
    {.name = "LOWER",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "In lower case.",
     .example = {"LOWER('ÉCLUSE')", "écluse"},
     .body = each_row([](Column& out, Text text) { return lower_case(out, text); })},
    {.name = "INITCAP",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "Capitalises each run of ASCII letters and digits.",
     .example = {"INITCAP('x-ray VISION')", "X-Ray Vision"},
     .body = each_row([](std::string& out, Text text) { capitalize_words(out, text); })},
    {.name = "SUBSTRING",
     .parameters = "text STRING, start INT, length INT = ALL",
     .result = "STRING",
     .syntax = "SUBSTRING(text FROM start [FOR length])",
     .help = "A part of the text. A negative start counts from the end, and a negative length gives NULL.",
     .example = {"SUBSTRING('écluse' FROM 2 FOR 3)", "clu"},
     .body = substring_body},
    {.name = "SUBSTR",
     .parameters = "text STRING, start INT, length INT = ALL",
     .result = "STRING",
     .help = "The same. `SUBSTRING` takes commas too.",
     .example = {"SUBSTR('écluse', -3)", "use"},
     .body = substring_body},
    {.name = "LEFT",
     .parameters = "text STRING, count INT",
     .result = "STRING",
     .help = "The first characters.",
     .example = {"LEFT('écluse', 2)", "éc"},
     .body = each_row([](Text text, Integer count) { return first_characters(text, std::max<Integer>(count, 0)); })},
    {.name = "RIGHT",
     .parameters = "text STRING, count INT",
     .result = "STRING",
     .help = "The last characters.",
     .example = {"RIGHT('café', 2)", "fé"},
     .body = each_row([](Text text, Integer count) {
       return count <= 0 ? Text()
                         : text.substr(skip_characters(text, std::max<Integer>(character_count(text) - count, 0)));
     })},
    {.name = "TRIM",
     .parameters = "side KEYWORD, characters STRING, text STRING",
     .result = "STRING",
     .syntax = "TRIM([BOTH | LEADING | TRAILING] [characters] FROM text)",
     .help = "Removes any of the characters from the ends.",
     .example = {"TRIM(LEADING '0' FROM '0070')", "70"},
     .body = prepared(trim_by_keyword)},
    {.name = "TRIM",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "Removes spaces from both ends.",
     .example = {"TRIM('  a b ')", "a b"},
     .body = each_row([](Text text) { return trim_characters(text, " ", true, true); })},
    {.name = "BTRIM",
     .parameters = "text STRING, characters STRING = ' '",
     .result = "STRING",
     .help = "Removes any of the characters from both ends.",
     .example = {"BTRIM('[a]', '[]')", "a"},
     .body = each_row([](Text text, Text characters) { return trim_characters(text, characters, true, true); })},
    {.name = "LTRIM",
     .parameters = "text STRING, characters STRING = ' '",
     .result = "STRING",
     .help = "Removes them from the start.",
     .example = {"LTRIM('xax', 'x')", "ax"},
     .body = each_row([](Text text, Text characters) { return trim_characters(text, characters, true, false); })},
    {.name = "RTRIM",
     .parameters = "text STRING, characters STRING = ' '",
     .result = "STRING",
     .help = "Removes them from the end.",
     .example = {"RTRIM('xax', 'x')", "xa"},
     .body = each_row([](Text text, Text characters) { return trim_characters(text, characters, false, true); })},
    {.name = "LPAD",
     .parameters = "text STRING, length INT, padding STRING",
     .result = "STRING",
     .help = "Pads the start, or cuts the end, to reach the length. NULL for a negative length or empty padding.",
     .example = {"LPAD('7', 3, '0')", "007"},
     .body = each_row([](std::string& out, Text text, Integer length, Text padding) {
       return pad_text(out, text, length, padding, true);
     })},
    {.name = "RPAD",
     .parameters = "text STRING, length INT, padding STRING",
     .result = "STRING",
     .help = "Pads the end instead.",
     .example = {"RPAD('a', 4, 'xy')", "axyx"},
     .body = each_row([](std::string& out, Text text, Integer length, Text padding) {
       return pad_text(out, text, length, padding, false);
     })},
    {.name = "REPEAT",
     .parameters = "text STRING, count INT",
     .result = "STRING",
     .help = "The text that many times.",
     .example = {"REPEAT('ab', 2)", "abab"},
     .body = each_row([](std::string& out, Text text, Integer count) {
       check_value_size("REPEAT", UInt128{text.size()} * std::max<Integer>(count, 0));
       while (!text.empty() && count > 0) out += text, --count;
     })},
    {.name = "REVERSE",
     .parameters = "text STRING",
     .result = "STRING",
     .help = "The characters from last to first.",
     .example = {"REVERSE('café')", "éfac"},
     .body = each_row([](Column& out, Text text) { return reverse_characters(out, text); })},
    {.name = "POSITION",
     .alias = "LOCATE",
     .parameters = "wanted STRING, text STRING, start INT = 1",
     .result = "INT",
     .syntax = "POSITION(wanted IN text [FROM start])",
     .help = "Where it first occurs, or 0.",
     .example = {"LOCATE('a', 'banana', 3)", "4"},
     .body = each_row([](Text wanted, Text text, Integer start) {
       return find_occurrence(text, wanted, std::max<Integer>(start, 1), 1);
     })},
    {.name = "INSTR",
     .parameters = "text STRING, wanted STRING, start INT = 1, occurrence INT = 1",
     .result = "INT",
     .help = "Where it occurs, or 0. A negative start searches backwards.",
     .example = {"INSTR('banana', 'an', 1, 2)", "4"},
     .body = each_row([](Text text, Text wanted, Integer start, Integer occurrence) {
       return find_occurrence(text, wanted, start, occurrence);
     })},
    {.name = "STARTSWITH",
     .parameters = "text ANY, prefix ANY",
     .result = "BOOLEAN",
     .help = "Whether text or binary starts so.",
     .example = {"STARTSWITH('teapot', 'tea')", "TRUE"},
     .body = each_row([](Text text, Text prefix) { return text.starts_with(prefix); }),
     .type = two_texts_or_binaries},
    {.name = "ENDSWITH",
     .parameters = "text ANY, suffix ANY",
     .result = "BOOLEAN",
     .help = "Whether it ends so.",
     .example = {"ENDSWITH('teapot', 'tea')", "FALSE"},
     .body = each_row([](Text text, Text suffix) { return text.ends_with(suffix); }),
     .type = two_texts_or_binaries},
    {.name = "REPLACE",
     .parameters = "text STRING, old STRING, new STRING",
     .result = "STRING",
     .help = "Replaces every occurrence.",
     .example = {"REPLACE('banana', 'an', 'o')", "booa"},
     .body = each_row([](Column& out, Text text, Text old_text, Text new_text) {
       return replace_text(out, text, old_text, new_text);
     })},
    {.name = "OVERLAY",
     .parameters = "text STRING, new STRING, start INT, length INT",
     .result = "STRING",
     .syntax = "OVERLAY(text PLACING new FROM start FOR length)",
     .help = "Replaces a part of the text.",
     .example = {"OVERLAY('teapot' PLACING 'coffee' FROM 1 FOR 3)", "coffeepot"},
     .body = each_row([](std::string& out, Text text, Text placing, Integer start, Integer length) {
       overlay_text(out, text, placing, start, length);
     })},
    {.name = "OVERLAY",
     .parameters = "text STRING, new STRING, start INT",
     .result = "STRING",
     .syntax = "OVERLAY(text PLACING new FROM start)",
     .help = "Replaces as many characters as `new` has.",
     .example = {"OVERLAY('teapot' PLACING 'cu' FROM 4)", "teacut"},
     .expand =
         [](const Exprs& args) {
           return make_call("OVERLAY", {args[0], args[1], args[2], make_call("CHAR_LENGTH", {args[1]})});
         }},
    {.name = "TRANSLATE",
     .alias = "TRANSLATE3",
     .parameters = "text STRING, from STRING, to STRING",
     .result = "STRING",
     .help = "Replaces each character of `from` by the one at its place in `to`, or removes it if there is none.",
     .example = {"TRANSLATE('banana', 'bn', 'B')", "Baaa"},
     .body = prepared(translate_characters)},
    {.name = "SPLIT_INDEX",
     .parameters = "text STRING, separator STRING, index INT",
     .result = "STRING",
     .help = "One of the pieces between separators, counting from 0. NULL if there is none.",
     .example = {"SPLIT_INDEX('a/b/c', '/', 1)", "b"},
     .body = each_row([](Text text, Text separator, Integer index) { return split_index(text, separator, index); })},
    {.name = "SPLIT",
     .parameters = "text STRING, separator STRING",
     .result = "ARRAY<STRING>",
     .help = "All the pieces; the characters, if the separator is empty.",
     .example = {"SPLIT('a,b', ',')", "[a, b]"},
     .body = each_row([](std::string& out, Text text, Text separator) { split_to_array(out, text, separator); })},
    {.name = "ASCII",
     .parameters = "text STRING",
     .result = "INT",
     .help = "The first byte, as a signed number; 0 of empty text.",
     .example = {"ASCII('abc')", "97"},
     .body = each_row([](Text text) { return text.empty() ? 0 : Integer{static_cast<signed char>(text[0])}; })},
    {.name = "CHR",
     .parameters = "code INT",
     .result = "STRING",
     .help = "The character of that code, modulo 256; empty text if it is negative.",
     .example = {"CHR(97)", "a"},
     .body = each_row([](std::string& out, Integer code) {
       if (code >= 0) append_code_point(out, static_cast<std::int32_t>(code % 256));
     })},
    {.name = "ELT",
     .parameters = "index INT, text ANY...",
     .result = "STRING",
     .help = "The text or binary value at that place, or NULL.",
     .example = {"ELT(2, 'a', 'b')", "b"},
     .body = {.prepare = elt_kernel, .adds_nulls = true},
     .type = elt_type},
    {.name = "PRINTF",
     .parameters = "format STRING, [value ANY...]",
     .result = "STRING",
     .help = "Formats as Java does, with `%s`, `%d`, `%f`, `%e`, `%g`, `%x`, `%o`, `%c` and `%b`. NULL if the values "
             "do not fit the format.",
     .example = {"PRINTF('%s: %,.1f', 'tea', 1234.56)", "tea: 1,234.6"},
     .body = {.prepare = printf_kernel, .adds_nulls = true}},
    {.name = "IS_ALPHA",
     .parameters = "value ANY",
     .result = "BOOLEAN",
     .help = "Whether it is one or more letters. FALSE for NULL.",
     .example = {"IS_ALPHA('café')", "TRUE"},
     .body = each_row([](ValueView text) { return all_characters(text, is_letter); }),
     .type = test_of_any_as_text,
     .nulls = Nulls::never},
    {.name = "IS_DIGIT",
     .parameters = "value ANY",
     .result = "BOOLEAN",
     .help = "Whether it is one or more digits. FALSE for NULL.",
     .example = {"IS_DIGIT('-1')", "FALSE"},
     .body = each_row([](ValueView text) { return all_characters(text, is_digit_character); }),
     .type = test_of_any_as_text,
     .nulls = Nulls::never},
    {.name = "IS_DECIMAL",
     .parameters = "value ANY",
     .result = "BOOLEAN",
     .help = "Whether it spells a number. FALSE for NULL.",
     .example = {"IS_DECIMAL('-1.5')", "TRUE"},
     .body = each_row([](ValueView text) { return parse_double(text.as<Text>()).has_value(); }),
     .type = test_of_any_as_text,
     .nulls = Nulls::never},
};

}  // namespace

std::span<const Function> string_functions() { return string_table; }

}  // namespace weir
