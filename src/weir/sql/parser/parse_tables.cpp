#include <algorithm>

#include <weir/sql/parser/query_parser.hpp>

namespace weir {
namespace {

template <typename Form>
ast::TablePtr table_of(Form form) {
  auto table = std::make_unique<ast::Table>();
  table->form = std::move(form);
  return table;
}

std::size_t height_below(const ast::Table& table) {
  if (const auto* join = std::get_if<ast::JoinTable>(&table.form)) {
    return std::max({join->left->height, join->right->height, join->on ? join->on->height : 0});
  }
  if (const auto* inner = std::get_if<ast::QueryTable>(&table.form)) return inner->query->height;
  if (const auto* function = std::get_if<ast::FunctionTable>(&table.form)) return function->call->height;
  if (const auto* match = std::get_if<ast::MatchTable>(&table.form)) return match->input->height;
  if (const auto* pivot = std::get_if<ast::PivotTable>(&table.form)) return pivot->input->height;
  std::size_t height = 0;
  if (const auto* unnest = std::get_if<ast::UnnestTable>(&table.form)) {
    for (const ast::ExprPtr& collection : unnest->collections) height = std::max(height, collection->height);
  }
  return height;
}

ast::JoinKind join_kind_of(std::string_view word) {
  if (word == "LEFT") return ast::JoinKind::left;
  if (word == "RIGHT") return ast::JoinKind::right;
  if (word == "FULL") return ast::JoinKind::full;
  return word == "CROSS" ? ast::JoinKind::cross : ast::JoinKind::inner;
}

}  // namespace

ast::TablePtr QueryParser::finish(ast::TablePtr node, std::uint32_t begin) const {
  node->span = since(begin);
  node->height = checked_height(height_below(*node) + 1, node->span);
  return node;
}

ast::TablePtr QueryParser::joined_tables() {
  ast::TablePtr left = aliased_table();
  while (extend_join(left)) {
  }
  return left;
}

bool QueryParser::extend_join(ast::TablePtr& left) {
  const std::uint32_t begin = left->span.begin;
  ast::JoinTable join;
  refuse_any({"LEFT SEMI", "LEFT ANTI"}, "Use EXISTS or NOT EXISTS.");
  refuse_any({"CROSS APPLY", "OUTER APPLY"}, "Join with LATERAL.");
  if (!accept(",")) {
    join.natural = accept("NATURAL");
    const std::string_view kind = accept_any({"INNER", "LEFT", "RIGHT", "FULL", "CROSS"});
    join.kind = join_kind_of(kind);
    if (join.kind != ast::JoinKind::inner && join.kind != ast::JoinKind::cross) accept("OUTER");
    if (!accept("JOIN")) {
      if (kind.empty() && !join.natural) return false;
      fail("'JOIN'");
    }
  }
  join.right = aliased_table();
  if (join.kind != ast::JoinKind::cross && !join.natural) {
    if (expect_any({"ON", "USING"}) == "ON") {
      join.on = expression();
    } else {
      join.using_columns = bracketed_names();
    }
  }
  join.left = std::move(left);
  left = finish(table_of(std::move(join)), begin);
  return true;
}

ast::TablePtr QueryParser::aliased_table() {
  ast::TablePtr table = table_primary();
  table_alias(*table);
  if (accept("MATCH_RECOGNIZE")) {
    table = match_recognize(std::move(table));
    table_alias(*table);
  } else if (accept("PIVOT")) {
    table = pivot(std::move(table));
    table_alias(*table);
  }
  refuse_any({"TABLESAMPLE", "UNPIVOT"});
  return table;
}

void QueryParser::table_alias(ast::Table& table) {
  if (accept("AS") || at_name()) {
    table.alias = name();
    table.column_aliases = at("(") ? bracketed_names() : ast::Names{};
  }
  auto* named = std::get_if<ast::NamedTable>(&table.form);
  if (named != nullptr && named->hints.empty()) named->hints = hints();
}

ast::TablePtr QueryParser::table_primary() {
  const std::uint32_t begin = here();
  if (at_string()) return finish(table_of(ast::FileTable{string(), hints()}), begin);
  const bool lateral = accept("LATERAL");
  if (at("(")) return table_in_brackets(lateral);
  if (accept("UNNEST")) {
    const Nesting nesting(*this);
    return finish(table_of(ast::UnnestTable{bracketed([&] { return expressions(); }), accept("WITH ORDINALITY")}),
                  begin);
  }
  const bool wrapped = accept("TABLE (");
  if (!wrapped && !at("(", 1)) return named_table();
  ast::ExprPtr function = named_value();
  if (function->kind != ast::ExprKind::function) throw Mistake(function->span, "expected a call of a table function.");
  if (wrapped) expect(")");
  return finish(table_of(ast::FunctionTable{std::move(function)}), begin);
}

ast::TablePtr QueryParser::named_table() {
  const std::uint32_t begin = here();
  ast::NamedTable table{path(), hints()};
  if (accept("FOR")) {
    const Nesting nesting(*this);
    expect("SYSTEM_TIME AS OF");
    table.as_of = expression();
  }
  return finish(table_of(std::move(table)), begin);
}

ast::TablePtr QueryParser::table_in_brackets(bool lateral) {
  const std::uint32_t begin = here();
  if (at_query(1)) return finish(table_of(ast::QueryTable{bracketed([&] { return query(); }), lateral}), begin);
  const Nesting nesting(*this);
  expect("(");
  ast::TablePtr table = joined_tables();
  if (auto* inner = std::get_if<ast::QueryTable>(&table->form); inner != nullptr && !table->alias) {
    inner->query = rest_of_query(std::move(inner->query));
    inner->lateral = inner->lateral || lateral;
  }
  expect(")");
  return finish(std::move(table), begin);
}

ast::TablePtr QueryParser::pivot(ast::TablePtr input) {
  const Nesting nesting(*this);
  const std::uint32_t begin = input->span.begin;
  const auto items = [&] { return list([&] { return select_item(); }); };
  ast::PivotTable table{std::move(input)};
  expect("(");
  table.aggregates = items();
  expect("FOR");
  table.axes = expression(Precedence::sum);
  expect("IN");
  table.values = bracketed(items);
  expect(")");
  return finish(table_of(std::move(table)), begin);
}

ast::TablePtr QueryParser::match_recognize(ast::TablePtr input) {
  const Nesting nesting(*this);
  const std::uint32_t begin = input->span.begin;
  ast::MatchTable match{std::move(input)};
  expect("(");
  if (accept("PARTITION BY")) match.partition = expressions();
  if (accept("ORDER BY")) match.order = sort_items();
  if (accept("MEASURES")) {
    match.measures = list([&] {
      refuse_any({"RUNNING"}, "Measures see the whole match.");
      if (at("(", 2)) accept("FINAL");
      ast::SelectItem measure{expression()};
      expect("AS");
      measure.alias = name();
      return measure;
    });
  }
  refuse_any({"ALL ROWS PER MATCH"}, "Use ONE ROW PER MATCH.");
  accept("ONE ROW PER MATCH");
  if (accept("AFTER MATCH SKIP")) match_skip(match);
  expect("PATTERN (");
  do match.pattern.push_back(pattern_step());
  while (!accept(")"));
  if (accept("WITHIN")) match.within = expression();
  refuse_any({"SUBSET"});
  expect("DEFINE");
  match.definitions = list([&] {
    ast::Name variable = name();
    expect("AS");
    return ast::SelectItem{expression(), std::move(variable)};
  });
  expect(")");
  return finish(table_of(std::move(match)), begin);
}

void QueryParser::match_skip(ast::MatchTable& match) {
  const std::string_view target = expect_any({"TO NEXT ROW", "PAST LAST ROW", "TO FIRST", "TO LAST", "TO"});
  if (target == "PAST LAST ROW") match.skip = ast::MatchSkip::past_last_row;
  if (target.ends_with("ROW")) return;
  match.skip = target == "TO FIRST" ? ast::MatchSkip::to_first : ast::MatchSkip::to_last;
  match.skip_variable = name();
}

ast::PatternStep QueryParser::pattern_step() {
  if (at_any({"(", "|", "^", "$", "{ -", "PERMUTE"})) {
    refuse_feature(peek().span, "A pattern with groups, alternatives, anchors, exclusions or PERMUTE",
                   "Write a sequence of variables, each with its quantifier.");
  }
  ast::PatternStep step{name()};
  const std::uint32_t begin = here();
  const std::string_view quantifier = at("{ -") ? "" : accept_any({"*", "+", "?", "{"});
  if (quantifier.empty()) return step;
  if (quantifier == "{") {
    step.min = at(",") ? 0 : whole_number();
    step.max = step.min;
    if (accept(",")) step.max = at("}") ? std::nullopt : std::optional<std::size_t>(whole_number());
    expect("}");
    if (step.max && (*step.max < step.min || *step.max == 0)) {
      throw Mistake(since(begin), "this quantifier of the pattern allows no number of rows.");
    }
  } else {
    step.min = quantifier == "+" ? 1 : 0;
    if (quantifier != "?") step.max.reset();
  }
  step.reluctant = accept("?");
  return step;
}

}  // namespace weir
