#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/keys.hpp>
#include <weir/sql/functions/executors.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/order.hpp>
#include <weir/table/text.hpp>

namespace weir {
namespace {

std::optional<DataType> comparable_operands(Exprs& args) {
  if (!coerce_to_common(args, comparison_type)) return std::nullopt;
  return DataType::boolean();
}

template <class T>
bool stored_equal(T a, T b) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return bytes_equal(a, b);
  } else {
    return a == b;
  }
}

template <class Test>
Kernel comparison_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  const DataType& type = call.args[0]->type;
  if (type.is_nested()) {
    return row_kernel(call.type,
                      [type](std::string_view a, std::string_view b) { return Test{}(compare_values(a, b, type), 0); });
  }
  return visit_storage(type.storage(), [&]<class T>(T) {
    return row_kernel(call.type, [](T a, T b) {
      // Only = and <> do not tell less from greater.
      if constexpr (Test{}(0, 1) == Test{}(1, 0)) {
        return stored_equal(a, b) == Test{}(0, 0);
      } else {
        return Test{}(a, b);
      }
    });
  });
}

template <bool distinct>
Kernel distinctness_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return row_kernel(call.type, [type = call.args[0]->type](ValueView a, ValueView b) {
    return (compare_values(a, b, type) != 0) == distinct;
  });
}

/// Two decimals that no DECIMAL holds both of, such as a SUM and an AVG, are compared through their order.
/// `slack` is how many whole digits may be given up instead, to keep an equality that a join can hash.
ExprPtr compare_wide_decimals(std::string_view name, const Exprs& args, int slack = 0) {
  const DataType& a = args[0]->type;
  const DataType& b = args[1]->type;
  const int scale = std::max(a.scale(), b.scale());
  if (!a.is_exact() || !b.is_exact() || common_type(a, b)->scale() == scale) return nullptr;
  if (scale <= slack)
    return make_call(
        name, {make_cast(args[0], DataType::decimal(38, scale)), make_cast(args[1], DataType::decimal(38, scale))});
  const auto wide = [](const ExprPtr& arg) { return coerce(arg, DataType::decimal(38, arg->type.scale())); };
  return make_call(name, {make_call("DECIMAL_ORDER", {wide(args[0]), wide(args[1])}), make_integer(0)});
}

constexpr auto decimal_order = [](const Expr& call) {
  return [digits = call.args[1]->type.scale() - call.args[0]->type.scale()](Int128 a, Int128 b) -> std::int64_t {
    const auto left = rescale(a, std::max(digits, 0));
    const auto right = rescale(b, std::max(-digits, 0));
    // What overflows is further from zero than the other.
    return !left ? compare_stored<Int128>(a, 0) : !right ? compare_stored<Int128>(0, b) : compare_stored(*left, *right);
  };
};

void refuse_text_with_number(const DataType& a, const DataType& b) {
  if ((a.is_string() && b.is_numeric()) || (a.is_numeric() && b.is_string())) {
    throw ConfigError(
        fmt::format("cannot test {} and {} for equality. CAST one to the type of the other.", a.name(), b.name()));
  }
}

/// `(a, b) = (c, d)` is `a = c AND b = d`, which is NULL if a field is.
ExprPtr expand_equality(const Exprs& args) {
  refuse_text_with_number(args[0]->type, args[1]->type);
  if (!args[0]->is_call("ROW") || !args[1]->is_call("ROW") || args[0]->args.size() != args[1]->args.size()) {
    return compare_wide_decimals("=", args, 18);
  }
  Exprs fields;
  for (std::size_t i = 0; i < args[0]->args.size(); ++i)
    fields.push_back(make_call("=", {args[0]->args[i], args[1]->args[i]}));
  return make_and(fields);
}

ExprPtr expand_inequality(const Exprs& args) {
  const ExprPtr equality = expand_equality(args);
  return equality ? make_call("NOT", {equality}) : nullptr;
}

ExprPtr make_between(const ExprPtr& value, const ExprPtr& low, const ExprPtr& high) {
  return make_and({make_call(">=", {value, low}), make_call("<=", {value, high})});
}

bool is_quoted_number(const ExprPtr& item) {
  return item->is_literal() && !item->is_null() && item->type.is_string() &&
         parse_double(item->value.as<std::string_view>());
}

/// Only a list of plain constants stays an IN, to be hashed.
ExprPtr expand_in(const Exprs& args) {
  const DataType& type = args[0]->type;
  // Unlike `=`, Flink's IN reads quoted numbers.
  if (type.is_numeric() && args.size() > 2 && std::all_of(args.begin() + 1, args.end(), is_quoted_number)) {
    Exprs numbers = args;
    for (ExprPtr& item : std::span(numbers).subspan(1)) item = make_number(item->value.as<std::string_view>());
    return make_call("IN", std::move(numbers));
  }
  const auto plain = [&](const ExprPtr& item) {
    refuse_text_with_number(type, item->type);
    const auto common = comparison_type(type, item->type);
    return item->constant && common &&
           (common->is_floating() || common->scale() >= std::max(type.scale(), item->type.scale()));
  };
  if (args.size() > 2 && !type.is_nested() && std::all_of(args.begin() + 1, args.end(), plain)) return nullptr;
  Exprs tests;
  for (std::size_t i = 1; i < args.size(); ++i) tests.push_back(make_call("=", {args[0], args[i]}));
  return make_or(tests);
}

template <class T>
class ConstantSet {
 public:
  void add(T value) {
    if (hashed_.insert(value).second) listed_.push_back(value);
  }
  [[nodiscard]] bool contains(T value) const {
    if (listed_.size() > 6) return hashed_.contains(value);
    bool found = false;
    for (const T item : listed_) found |= stored_equal(item, value);
    return found;
  }

 private:
  struct Hash {
    std::size_t operator()(T value) const {
      if constexpr (std::is_same_v<T, std::string_view>) {
        return hash_bytes(value);
      } else if constexpr (std::is_same_v<T, double>) {
        return hash_key(canonical(value));
      } else {
        return hash_words(static_cast<std::uint64_t>(value));
      }
    }
  };
  std::vector<T> listed_;
  boost::unordered_flat_set<T, Hash> hashed_;
};

Kernel in_kernel(const Expr& call, const EvaluationContext& context) {
  // The set views the bytes of these.
  const auto items = std::make_shared<std::vector<Value>>();
  for (std::size_t i = 1; i < call.args.size(); ++i) items->push_back(evaluate_constant(call.args[i], context));
  const bool has_null = std::erase(*items, Value()) > 0;
  const Kernel look_up = visit_storage(call.args[0]->type.storage(), [&]<class T>(T) {
    ConstantSet<T> set;
    for (const Value& item : *items) set.add(item.as<T>());
    return row_kernel(call.type, [items, set = std::move(set)](T value) { return set.contains(value); });
  });
  return [look_up, has_null](KernelArgs args, std::size_t rows) {
    Column found = look_up(args, rows);
    for (std::size_t row = 0; has_null && row < rows; ++row) {
      if (!found.values<bool>()[row]) found.set_null(row);
    }
    return found;
  };
}

template <int sign>
Kernel extreme_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  const Kernel pair = visit_storage(call.type.storage(), [&]<class T>(T) {
    return row_kernel(call.type, [type = call.type](T a, T b) {
      return (type.is_nested() ? compare_values(b, a, type) : compare_stored(b, a)) * sign > 0 ? b : a;
    });
  });
  return [pair](KernelArgs args, std::size_t rows) {
    Column best = pair(std::array{args.front(), args.back()}, rows);
    for (std::size_t i = 1; i + 1 < args.size(); ++i) best = pair(std::array{share(std::move(best)), args[i]}, rows);
    return best;
  };
}

std::optional<DataType> common_operand_type(Exprs& args) { return coerce_to_common(args); }

template <class Test>
constexpr Body comparison_body{.prepare = comparison_kernel<Test>, .cheap = true};

constexpr Function comparison_table[] = {
    {.name = "=",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a = b",
     .help = "Whether they are equal. Text that is compared with a date or a time is read as one.",
     .example = {"1 = 1.0", "TRUE"},
     .body = comparison_body<std::equal_to<>>,
     .type = comparable_operands,
     .expand = expand_equality},
    {.name = "<>",
     .alias = "!=",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a <> b",
     .help = "Whether they differ.",
     .example = {"'a' <> 'a '", "TRUE"},
     .body = comparison_body<std::not_equal_to<>>,
     .type = comparable_operands,
     .expand = expand_inequality},
    {.name = "<",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a < b",
     .help = "Less than. Text is ordered by code point.",
     .example = {"'Z' < 'a'", "TRUE"},
     .body = comparison_body<std::less<>>,
     .type = comparable_operands,
     .expand = [](const Exprs& args) { return compare_wide_decimals("<", args); }},
    {.name = "<=",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a <= b",
     .help = "Less than or equal.",
     .example = {"2 <= 2", "TRUE"},
     .body = comparison_body<std::less_equal<>>,
     .type = comparable_operands,
     .expand = [](const Exprs& args) { return compare_wide_decimals("<=", args); }},
    {.name = ">",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a > b",
     .help = "Greater than.",
     .example = {"DATE '2024-03-01' > '2024-02-29'", "TRUE"},
     .body = comparison_body<std::greater<>>,
     .type = comparable_operands,
     .expand = [](const Exprs& args) { return compare_wide_decimals(">", args); }},
    {.name = ">=",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a >= b",
     .help = "Greater than or equal.",
     .example = {"1 >= 2", "FALSE"},
     .body = comparison_body<std::greater_equal<>>,
     .type = comparable_operands,
     .expand = [](const Exprs& args) { return compare_wide_decimals(">=", args); }},
    {.name = "DECIMAL_ORDER",
     .parameters = "a NUMBER, b NUMBER",
     .result = "INT",
     .body = prepared(decimal_order),
     .type =
         [](Exprs& args) {
           const bool wide = args[0]->type.storage() == Storage::int128 && args[1]->type.storage() == Storage::int128;
           return wide ? std::optional(DataType::integer()) : std::nullopt;
         }},
    {.name = "IS DISTINCT FROM",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a IS DISTINCT FROM b",
     .help = "Like `<>`, but NULL is a value like any other.",
     .example = {"1 IS DISTINCT FROM NULL", "TRUE"},
     .body = {distinctness_kernel<true>},
     .type = comparable_operands,
     .expand = [](const Exprs& args) { return compare_wide_decimals("IS DISTINCT FROM", args, 38); },
     .nulls = Nulls::never},
    {.name = "IS NOT DISTINCT FROM",
     .parameters = "a ANY, b ANY",
     .result = "BOOLEAN",
     .syntax = "a IS NOT DISTINCT FROM b",
     .help = "Like `=`, but NULL is a value like any other.",
     .example = {"NULL IS NOT DISTINCT FROM NULL", "TRUE"},
     .body = {distinctness_kernel<false>},
     .type = comparable_operands,
     .expand = [](const Exprs& args) { return compare_wide_decimals("IS NOT DISTINCT FROM", args, 38); },
     .nulls = Nulls::never},
    {.name = "BETWEEN",
     .parameters = "a ANY, low ANY, high ANY",
     .result = "BOOLEAN",
     .syntax = "a [NOT] BETWEEN low AND high",
     .help = "`a >= low AND a <= high`.",
     .example = {"3 BETWEEN 1 AND 3", "TRUE"},
     .expand = [](const Exprs& args) { return make_between(args[0], args[1], args[2]); }},
    {.name = "BETWEEN SYMMETRIC",
     .parameters = "a ANY, b ANY, c ANY",
     .result = "BOOLEAN",
     .syntax = "a [NOT] BETWEEN SYMMETRIC b AND c",
     .help = "Takes the bounds in either order.",
     .example = {"2 BETWEEN SYMMETRIC 3 AND 1", "TRUE"},
     .expand =
         [](const Exprs& args) {
           return make_or({make_between(args[0], args[1], args[2]), make_between(args[0], args[2], args[1])});
         }},
    {.name = "IN",
     .parameters = "a ANY, item ANY...",
     .result = "BOOLEAN",
     .syntax = "a [NOT] IN (item, ...)",
     .help = "Whether it equals an item. NULL if it equals none and an item is NULL.",
     .example = {"2 IN (1, 2, NULL)", "TRUE"},
     .body = {.prepare = in_kernel, .cheap = true, .keeps_list = true},
     .type = comparable_operands,
     .expand = expand_in},
    {.name = "GREATEST",
     .parameters = "value ANY...",
     .result = "their common type",
     .help = "The largest value.",
     .example = {"GREATEST(1, 2.5, 2)", "2.5"},
     .body = {extreme_kernel<1>},
     .type = common_operand_type},
    {.name = "LEAST",
     .parameters = "value ANY...",
     .result = "their common type",
     .help = "The smallest value.",
     .example = {"LEAST('b', 'ab')", "ab"},
     .body = {extreme_kernel<-1>},
     .type = common_operand_type},
};

}  // namespace

std::span<const Function> comparison_functions() { return comparison_table; }

}  // namespace weir
