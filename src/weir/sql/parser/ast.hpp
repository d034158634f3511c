#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <weir/sql/parser/mistake.hpp>

/// Queries as they were written, with no name looked up. Invariant: no tree is higher than `sql_limits::height`.
namespace weir::ast {

struct Expr;
struct Query;
struct Table;
using ExprPtr = std::unique_ptr<Expr>;
using QueryPtr = std::unique_ptr<Query>;
using TablePtr = std::unique_ptr<Table>;
using Exprs = std::vector<ExprPtr>;

struct Name {
  std::string text;
  Span span;
};
using Names = std::vector<Name>;

/// Names joined by dots. Never empty.
struct Path {
  Names parts;

  [[nodiscard]] Span span() const { return {parts.front().span.begin, parts.back().span.end}; }
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::string to_string() const;
};

struct Option {
  Name key;
  std::string value;
};
using Options = std::vector<Option>;

/// `NAME('key' = 'value', ...)` or `NAME(a, b)`, whose values are empty.
struct Hint {
  Name name;  ///< In capitals.
  Options options;
};

struct Type {
  std::string name;  ///< In capitals and in one spelling: INT, VARCHAR, TIMESTAMP_LTZ, INTERVAL...
  Span span;
  std::optional<int> precision;  ///< Also a length. For an interval, that of its first unit.
  std::optional<int> scale;      ///< For an interval, the digits after the seconds.
  std::string first_unit;        ///< Of an interval: YEAR, DAY...
  std::string last_unit;
  std::vector<Type> children;
  Names field_names;
  bool not_null = false;
};

struct SortItem {
  ExprPtr value;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct FrameBound {
  enum class Kind : std::uint8_t { unbounded_preceding, preceding, current_row, following, unbounded_following };
  Kind kind = Kind::current_row;
  ExprPtr offset;
};

struct Frame {
  bool rows = false;
  FrameBound lower;
  FrameBound upper;
};

struct Window {
  Span span;
  std::optional<Name> base;  ///< A window of the WINDOW clause that this one is, or adds to.
  Exprs partition;
  std::vector<SortItem> order;
  std::optional<Frame> frame;
};

/// What may surround the arguments of an aggregate.
struct CallClauses {
  bool distinct = false;
  std::optional<bool> ignore_nulls;
  ExprPtr filter;
  std::optional<Window> over;
};

enum class ExprKind : std::uint8_t {
  null,
  boolean,     ///< `text` is TRUE, FALSE or UNKNOWN.
  number,      ///< `text` as written, with its sign.
  string,      ///< `text`
  binary,      ///< `text` holds the bytes.
  typed,       ///< `type` and `text`: DATE '2024-02-29', INTERVAL '1' DAY.
  symbol,      ///< `text`, a keyword among the arguments of a call: the YEAR of EXTRACT.
  column,      ///< `path`, which may go on into the fields of a ROW.
  star,        ///< `*`, or `path.*`
  field,       ///< `arguments[0].text`
  function,    ///< `text(arguments)`, with `clauses`.
  operation,   ///< An operator or a form with its own syntax, named by `text`. It is never a user's function.
  cast,        ///< `text` is CAST or TRY_CAST, of `arguments[0]` to `type`.
  subquery,    ///< `(query)`
  exists,      ///< `EXISTS (query)`
  some,        ///< `arguments[0] text SOME (query, or the other arguments)`. IN and ALL are written with it.
  named,       ///< `text => arguments[0]`
  table,       ///< `TABLE query PARTITION BY arguments`, as an argument.
  descriptor,  ///< `DESCRIPTOR(arguments)`
};

/// `CASE x WHEN a, b THEN c` is the operation "CASE OF" on x, the operation "WHEN" on a and b, and c.
struct Expr {
  ExprKind kind = ExprKind::null;
  bool bracketed = false;  ///< Tells `x IN ((1, 2))`, with one item, from `x IN (1, 2)`.
  Span span;
  std::string text;
  Exprs arguments;
  Path path;
  std::unique_ptr<Type> type;
  QueryPtr query;
  std::unique_ptr<CallClauses> clauses;  ///< Null if there are none.
  std::size_t height = 1;

  [[nodiscard]] bool is_operation(std::string_view name) const { return kind == ExprKind::operation && text == name; }
};

struct NamedTable {
  Path path;
  std::vector<Hint> hints;
  ExprPtr as_of;  ///< FOR SYSTEM_TIME AS OF
};

/// `FROM 'orders.csv'`
struct FileTable {
  std::string path;
  std::vector<Hint> hints;
};

struct QueryTable {
  QueryPtr query;
  bool lateral = false;
};

/// `TABLE(f(...))`, with or without LATERAL and TABLE.
struct FunctionTable {
  ExprPtr call;
};

struct UnnestTable {
  Exprs collections;
  bool with_ordinality = false;
};

enum class JoinKind : std::uint8_t { cross, inner, left, right, full };

struct JoinTable {
  JoinKind kind = JoinKind::cross;
  TablePtr left;
  TablePtr right;
  ExprPtr on;
  Names using_columns;
  bool natural = false;
};

struct SelectItem {
  ExprPtr value;
  std::optional<Name> alias;
};

struct PatternStep {
  Name variable;
  std::size_t min = 1;
  std::optional<std::size_t> max = 1;
  bool reluctant = false;
};

enum class MatchSkip : std::uint8_t { to_next_row, past_last_row, to_first, to_last };

struct MatchTable {
  TablePtr input;
  Exprs partition;
  std::vector<SortItem> order;
  std::vector<SelectItem> measures;
  MatchSkip skip = MatchSkip::to_next_row;
  Name skip_variable;
  std::vector<PatternStep> pattern;
  ExprPtr within;
  std::vector<SelectItem> definitions;
};

/// `input PIVOT (aggregates FOR axes IN (values))`. Several axes, and then each value, are a ROW operation.
struct PivotTable {
  TablePtr input;
  std::vector<SelectItem> aggregates;
  ExprPtr axes;
  std::vector<SelectItem> values;
};

/// An item of FROM.
struct Table {
  Span span;
  std::variant<NamedTable, FileTable, QueryTable, FunctionTable, UnnestTable, JoinTable, MatchTable, PivotTable> form;
  std::optional<Name> alias;
  Names column_aliases;
  std::size_t height = 1;
};

struct Select {
  std::vector<Hint> hints;
  bool distinct = false;
  std::vector<SelectItem> items;
  TablePtr from;
  ExprPtr where;
  /// Lists in brackets are ROW operations; ROLLUP, CUBE and GROUPING SETS are operations of those names.
  Exprs group_by;
  ExprPtr having;
  std::vector<std::pair<Name, Window>> windows;
  ExprPtr qualify;
};

struct ValueRows {
  Exprs rows;  ///< Each is a ROW operation.
};

struct SetQuery {
  Name operation;  ///< UNION, INTERSECT or EXCEPT
  bool all = false;
  std::vector<QueryPtr> inputs;  ///< Two or more, combined from the left.
};

struct CommonTable {
  Name name;
  Names columns;
  QueryPtr query;
};

struct Query {
  Span span;
  std::vector<CommonTable> with;
  std::variant<Select, ValueRows, SetQuery, QueryPtr> body;
  std::vector<SortItem> order_by;
  std::optional<std::uint64_t> offset;
  std::optional<std::uint64_t> limit;
  std::size_t height = 1;
};

}  // namespace weir::ast
