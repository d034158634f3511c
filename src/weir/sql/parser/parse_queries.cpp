#include <algorithm>

#include <weir/sql/parser/query_parser.hpp>

namespace weir {
namespace {

/// The height of the highest part of a query.
class QueryHeight {
 public:
  explicit QueryHeight(const ast::Query& query) {
    for (const ast::CommonTable& common : query.with) see(common.query);
    for (const ast::SortItem& key : query.order_by) see(key.value);
    std::visit([this](const auto& body) { see_body(body); }, query.body);
  }
  [[nodiscard]] std::size_t value() const { return height_; }

 private:
  template <typename Node>
  void see(const std::unique_ptr<Node>& node) {
    if (node) height_ = std::max(height_, node->height);
  }
  template <typename Node>
  void see(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) see(node);
  }
  void see(const ast::SelectItem& item) { see(item.value); }

  void see_body(const ast::QueryPtr& inner) { see(inner); }
  void see_body(const ast::ValueRows& values) { see(values.rows); }
  void see_body(const ast::SetQuery& set) { see(set.inputs); }
  void see_body(const ast::Select& select) {
    see(select.items);
    see(select.from);
    see(select.group_by);
    for (const ast::ExprPtr* condition : {&select.where, &select.having, &select.qualify}) see(*condition);
  }

  std::size_t height_ = 0;
};

template <typename Body>
ast::QueryPtr query_of(Body body) {
  auto query = std::make_unique<ast::Query>();
  query->body = std::move(body);
  return query;
}

/// A query that more clauses can be added to, without mixing them with those in its brackets.
ast::QueryPtr open_query(ast::QueryPtr query) {
  if (query->with.empty() && query->order_by.empty() && !query->limit && !query->offset) return query;
  return query_of(std::move(query));
}

}  // namespace

ast::QueryPtr QueryParser::finish(ast::QueryPtr node, std::uint32_t begin) const {
  node->span = since(begin);
  node->height = checked_height(QueryHeight(*node).value() + 1, node->span);
  return node;
}

bool QueryParser::at_query(std::size_t ahead) const {
  return at_any({"SELECT", "WITH", "VALUES"}, ahead) || (at("TABLE", ahead) && at_name(ahead + 1));
}

bool QueryParser::at_rest_of_query() const {
  return at_any({"UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET", "FETCH"});
}

ast::QueryPtr QueryParser::query() {
  const Nesting nesting(*this);
  const std::uint32_t begin = here();
  refuse_any({"WITH RECURSIVE"});
  if (!accept("WITH")) return rest_of_query(query_term());
  std::vector<ast::CommonTable> with = list([&] {
    ast::CommonTable common{name()};
    if (at("(")) common.columns = bracketed_names();
    expect("AS");
    common.query = bracketed([&] { return query(); });
    return common;
  });
  ast::QueryPtr result = rest_of_query(query_term());
  if (!result->with.empty()) result = query_of(std::move(result));
  result->with = std::move(with);
  return finish(std::move(result), begin);
}

ast::QueryPtr QueryParser::rest_of_query(ast::QueryPtr first) {
  const std::uint32_t begin = first->span.begin;
  ast::QueryPtr result = set_operations(std::move(first), false);
  const bool sorted = accept("ORDER BY");
  if (!sorted && !at_any({"LIMIT", "OFFSET", "FETCH"})) return result;
  result = open_query(std::move(result));
  if (sorted) result->order_by = sort_items();
  limits(*result);
  return finish(std::move(result), begin);
}

ast::QueryPtr QueryParser::set_operations(ast::QueryPtr left, bool only_intersections) {
  const std::uint32_t begin = left->span.begin;
  ast::SetQuery chain;
  const auto close_chain = [&] {
    if (!chain.inputs.empty()) left = finish(query_of(std::exchange(chain, {})), begin);
  };
  while (true) {
    const Span span = peek().span;
    std::string_view word =
        only_intersections ? accept_any({"INTERSECT"}) : accept_any({"UNION", "EXCEPT", "MINUS", "INTERSECT"});
    if (word.empty()) break;
    if (word == "MINUS") word = "EXCEPT";
    const bool all = accept_any({"ALL", "DISTINCT"}) == "ALL";
    if (chain.operation.text != word || chain.all != all) {
      close_chain();
      chain = {.operation = {std::string(word), span}, .all = all};
      chain.inputs.push_back(std::exchange(left, nullptr));
    }
    chain.inputs.push_back(word == "INTERSECT" ? query_term() : set_operations(query_term(), true));
  }
  close_chain();
  return left;
}

void QueryParser::limits(ast::Query& query) {
  const auto limit = [&] {
    if (accept("LIMIT") && !accept("ALL")) query.limit = whole_number();
  };
  limit();
  if (accept("OFFSET")) {
    query.offset = whole_number();
    accept_any({"ROWS", "ROW"});
  }
  if (!query.limit) limit();
  if (query.limit || !accept("FETCH")) return;
  expect_any({"FIRST", "NEXT"});
  query.limit = at_any({"ROW", "ROWS"}) ? 1 : whole_number();
  expect_any({"ROWS", "ROW"});
  refuse_any({"WITH TIES"}, "Filter on RANK() instead.");
  expect("ONLY");
}

ast::QueryPtr QueryParser::query_term() {
  const std::uint32_t begin = here();
  if (at("(")) return bracketed([&] { return query(); });
  const std::string_view word = expect_any({"SELECT", "VALUES", "TABLE"});
  if (word == "TABLE") return select_all(named_table());
  if (word == "SELECT") return finish(query_of(select()), begin);
  return finish(query_of(ast::ValueRows{list([&] { return values_row(); })}), begin);
}

ast::QueryPtr QueryParser::select_all(ast::TablePtr table) const {
  const std::uint32_t begin = table->span.begin;
  ast::Select all{.from = std::move(table)};
  all.items.push_back({leaf(ast::ExprKind::star, "", begin)});
  return finish(query_of(std::move(all)), begin);
}

ast::ExprPtr QueryParser::values_row() {
  const std::uint32_t begin = here();
  if (!accept("ROW") && (!at("(") || at_query(1))) return apply("ROW", begin, expression());
  return operation("ROW", begin, bracketed([&] { return expressions(); }));
}

ast::Select QueryParser::select() {
  ast::Select result{.hints = hints()};
  result.distinct = accept_any({"DISTINCT", "ALL"}) == "DISTINCT";
  result.items = list([&] { return select_item(); });
  if (accept("FROM")) result.from = joined_tables();
  if (accept("WHERE")) result.where = expression();
  if (accept("GROUP BY")) {
    refuse_any({"DISTINCT"}, "List each grouping set once.");
    accept("ALL");
    result.group_by = list([&] { return group_item(); });
  }
  if (accept("HAVING")) result.having = expression();
  if (accept("WINDOW")) {
    result.windows = list([&] {
      ast::Name window_name = name();
      expect("AS");
      return std::pair(std::move(window_name), window());
    });
  }
  if (accept("QUALIFY")) result.qualify = expression();
  return result;
}

ast::SelectItem QueryParser::select_item() {
  const std::uint32_t begin = here();
  ast::SelectItem item{accept("*") ? leaf(ast::ExprKind::star, "", begin) : expression()};
  if (item.value->kind != ast::ExprKind::star && (accept("AS") || at_name())) item.alias = name();
  return item;
}

ast::ExprPtr QueryParser::group_item() {
  const std::uint32_t begin = here();
  if (accept("( )")) return operation("ROW", begin, {});
  const std::string_view kind = accept_any({"GROUPING SETS", "ROLLUP", "CUBE"});
  if (kind.empty()) return expression();
  const Nesting nesting(*this);
  const auto item = [&] { return kind == "GROUPING SETS" ? group_item() : expression(); };
  return operation(kind, begin, bracketed([&] { return list(item); }));
}

}  // namespace weir
