#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/executors.hpp>
#include <weir/sql/functions/like.hpp>
#include <weir/sql/functions/regex.hpp>
#include <weir/table/nested.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

std::optional<DataType> check_escape(Exprs& args) {
  if (args.size() > 2 && count_characters(literal_text(args[2])) != 1) {
    throw ConfigError(fmt::format("ESCAPE takes one character, not {}", to_string(args[2])));
  }
  return DataType::boolean();
}

constexpr auto like_test = [](const Expr& call) {
  const std::string escape(call.args.size() > 2 ? literal_text(call.args[2]) : "\\");
  return [compiled = Compiled<LikePattern>(call.args[1], [escape](std::string_view pattern) {
            return LikePattern(pattern, escape);
          })](std::string_view text, std::string_view pattern) mutable { return compiled(pattern).matches(text); };
};

constexpr auto similar_test = [](const Expr& call) {
  const auto compile =
      [escape = std::string(call.args.size() > 2 ? literal_text(call.args[2]) : "")](std::string_view pattern) {
        Regex regex(similar_to_regex(pattern, escape));
        if (!regex.is_valid()) throw DataError(fmt::format("'{}' is not a valid pattern for SIMILAR TO", pattern));
        return regex;
      };
  return [compiled = Compiled<Regex>(call.args[1], compile)](std::string_view text, std::string_view pattern) mutable {
    return compiled(pattern).find(text);
  };
};

/// The body of `f(regex, text, rest...)`, for a function of a text, a pattern and more. A malformed pattern gives NULL.
template <class Result, class... Rest>
constexpr Body regex_body(auto f) {
  return prepared([](const Expr& call) {
    return [compiled = Compiled<Regex>(call.args[1])](std::string_view text, std::string_view pattern,
                                                      Rest... rest) mutable -> std::optional<Result> {
      Regex& regex = compiled(pattern);
      if (!regex.is_valid()) return std::nullopt;
      return decltype(f){}(regex, text, rest...);
    };
  });
}

bool has_group(const Regex& regex, std::int64_t group) {
  return static_cast<std::uint64_t>(group) < regex.group_count();
}

constexpr auto regexp_extract = [](Regex& regex, std::string_view text, std::int64_t group) {
  return has_group(regex, group) && regex.find(text) ? regex.group(group) : std::nullopt;
};

constexpr auto regexp_count = [](Regex& regex, std::string_view text) {
  std::int64_t count = 0;
  regex.for_each_match(text, [&](std::string_view) { return ++count, true; });
  return count;
};

constexpr auto regexp_position = [](Regex& regex, std::string_view text) -> std::int64_t {
  if (!regex.find(text)) return 0;
  return text.empty() ? 1 : static_cast<std::int64_t>(count_characters({text.data(), regex.group(0)->data()})) + 1;
};

constexpr auto regexp_extract_all = [](const Expr& call) {
  return [compiled = Compiled<Regex>(call.args[1])](std::string& out, std::string_view text, std::string_view pattern,
                                                    std::int64_t group) mutable {
    Regex& regex = compiled(pattern);
    if (!has_group(regex, group)) return false;
    regex.for_each_match(text, [&](std::string_view) {
      append_element(out, regex.group(group) ? ValueView(*regex.group(group)) : ValueView());
      return true;
    });
    return true;
  };
};

/// Calls `visit(piece)` for the text before each match, and gives what follows the last.
template <class Visit>
std::string_view split_at_matches(Regex& regex, std::string_view text, Visit visit) {
  if (text.empty()) text = "";
  std::string_view rest = text;
  regex.for_each_match(text, [&](std::string_view match) {
    visit(text.empty() ? text : std::string_view(rest.data(), match.data()));
    if (!text.empty()) rest.remove_prefix(match.data() + match.size() - rest.data());
    return true;
  });
  return rest;
}

constexpr auto regexp_replace = [](const Expr& call) {
  return [compiled = Compiled<Regex>(call.args[1])](std::string& out, std::string_view text, std::string_view pattern,
                                                    std::string_view replacement) mutable {
    Regex& regex = compiled(pattern);
    out += split_at_matches(regex, text, [&](std::string_view piece) {
      check_value_size("REGEXP_REPLACE", out.append(piece).append(replacement).size());
    });
    return regex.is_valid();
  };
};

void append_pair(std::string& map, std::string_view pair, Regex& separator) {
  const bool split = !pair.empty() && separator.find(pair);
  const std::string_view key = split ? std::string_view(pair.data(), separator.group(0)->data()) : pair;
  append_element(map, key);
  append_element(map, split ? ValueView(pair.substr(key.size() + separator.group(0)->size())) : ValueView());
}

constexpr auto text_to_map = [](const Expr& call) {
  return [between = Compiled<Regex>(call.args[1]), within = Compiled<Regex>(call.args[2])](
             std::string& out, std::string_view text, std::string_view pair_pattern,
             std::string_view value_pattern) mutable {
    Regex& pairs = between(pair_pattern);
    Regex& values = within(value_pattern);
    if (!pairs.is_valid() || !values.is_valid())
      throw DataError("the separators of STR_TO_MAP must be valid regular expressions");
    std::size_t filled = 0;  // Empty pairs at the end do not count.
    const auto add = [&](std::string_view pair) {
      append_pair(out, pair, values);
      if (!pair.empty() || text.empty()) filled = out.size();
    };
    add(split_at_matches(pairs, text, add));
    out.resize(filled);
    remove_repeated_keys(out);
  };
};

constexpr std::string_view text_and_regex = "text STRING, regex STRING";

constexpr Function pattern_table[] = {
    {.name = "LIKE",
     .parameters = "text STRING, pattern STRING, [escape KEYWORD]",
     .result = "BOOLEAN",
     .syntax = "text [NOT] LIKE pattern [ESCAPE character]",
     .help = "Whether the whole text fits: `%` is any text and `_` any character. The escape, a backslash unless "
             "given, makes them plain.",
     .example = {"'teapot' LIKE 't_a%'", "TRUE"},
     .body = prepared(like_test),
     .type = check_escape},
    {.name = "SIMILAR TO",
     .parameters = "text STRING, pattern STRING, [escape KEYWORD]",
     .result = "BOOLEAN",
     .syntax = "text [NOT] SIMILAR TO pattern [ESCAPE character]",
     .help = "`LIKE`, with a regular expression's alternatives, repeats and classes.",
     .example = {"'ab12' SIMILAR TO '[a-z]+[0-9]%'", "TRUE"},
     .body = prepared(similar_test),
     .type = check_escape},
    {.name = "REGEXP",
     .parameters = text_and_regex,
     .result = "BOOLEAN",
     .help = "Whether any part of the text matches. FALSE for a malformed pattern.",
     .example = {"REGEXP('order-12', '\\d+')", "TRUE"},
     .body = prepared([](const Expr& call) {
       return [compiled = Compiled<Regex>(call.args[1])](std::string_view text, std::string_view pattern) mutable {
         return compiled(pattern).find(text);
       };
     })},
    {.name = "REGEXP_EXTRACT",
     .parameters = "text STRING, regex STRING, group INT = 0",
     .result = "STRING",
     .help = "A group of the first match, or NULL. This and the following give NULL for a malformed pattern.",
     .example = {"REGEXP_EXTRACT('order-12', '(\\w+)-(\\d+)', 2)", "12"},
     .body = regex_body<std::string_view, std::int64_t>(regexp_extract)},
    {.name = "REGEXP_SUBSTR",
     .parameters = text_and_regex,
     .result = "STRING",
     .help = "The first match, or NULL.",
     .example = {"REGEXP_SUBSTR('a12b3', '\\d+')", "12"},
     .expand = [](const Exprs& args) { return make_call("REGEXP_EXTRACT", args); }},
    {.name = "REGEXP_EXTRACT_ALL",
     .parameters = "text STRING, regex STRING, group INT = 1",
     .result = "ARRAY<STRING>",
     .help = "A group of every match.",
     .example = {"REGEXP_EXTRACT_ALL('a12b3', '(\\d+)')", "[12, 3]"},
     .body = prepared(regexp_extract_all)},
    {.name = "REGEXP_COUNT",
     .parameters = text_and_regex,
     .result = "INT",
     .help = "The number of matches.",
     .example = {"REGEXP_COUNT('a12b3', '\\d')", "3"},
     .body = regex_body<std::int64_t>(regexp_count)},
    {.name = "REGEXP_INSTR",
     .parameters = text_and_regex,
     .result = "INT",
     .help = "Where the first match starts, or 0.",
     .example = {"REGEXP_INSTR('é12', '\\d')", "2"},
     .body = regex_body<std::int64_t>(regexp_position)},
    {.name = "REGEXP_REPLACE",
     .parameters = "text STRING, regex STRING, new STRING",
     .result = "STRING",
     .help = "Replaces every match by plain text: `$1` has no meaning there.",
     .example = {"REGEXP_REPLACE('a12b3', '\\d+', '#')", "a#b#"},
     .body = prepared(regexp_replace)},
    {.name = "STR_TO_MAP",
     .parameters = "text STRING, between STRING = ',', within STRING = '='",
     .result = "MAP<STRING, STRING>",
     .help = "Splits text into pairs, and each into a key and a value. Both separators are regular expressions.",
     .example = {"STR_TO_MAP('a=1,b')", "{a=1, b=NULL}"},
     .body = prepared(text_to_map)},
};

}  // namespace

std::span<const Function> pattern_functions() { return pattern_table; }

}  // namespace weir
