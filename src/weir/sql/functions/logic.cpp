// AND, OR, CASE and COALESCE have no body: the step graph computes their operands only where they are needed.

#include <algorithm>

#include <weir/sql/functions/executors.hpp>
#include <weir/table/cast.hpp>

namespace weir {
namespace {

template <bool wanted>
Kernel null_test_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return [type = call.type](KernelArgs args, std::size_t rows) {
    Column out = Column::constant(type, !wanted, rows);
    args[0]->for_each_null(rows, [results = out.mutable_values<bool>()](std::size_t row) { results[row] = wanted; });
    return out;
  };
}

/// Whether the argument is `value`, or with `negated` whether it is not.
template <bool value, bool negated>
Kernel truth_test_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return [type = call.type](KernelArgs args, std::size_t rows) {
    Column out(type, rows);
    const auto results = out.mutable_values<bool>();
    std::transform(args[0]->values<bool>().begin(), args[0]->values<bool>().begin() + rows, results.begin(),
                   [](bool operand) { return (operand == value) != negated; });
    args[0]->for_each_null(rows, [results](std::size_t row) { results[row] = negated; });
    return out;
  };
}

template <OnCastFailure on_failure>
Kernel cast_kernel(const Expr& call, const EvaluationContext& context) {
  return [cast = make_caster(call.args[0]->type, call.type, context.zone, on_failure)](
             KernelArgs args, std::size_t rows) { return cast(*args[0], rows); };
}

/// A cast is made by `make_cast`, which is told the type.
std::optional<DataType> never_by_name(Exprs& /*args*/) { return std::nullopt; }

std::optional<DataType> case_type(Exprs& args) {
  if (args.size() % 2 == 0) args.push_back(make_null());
  const auto is_result = [&](std::size_t i) { return i % 2 == 1 || i + 1 == args.size(); };
  Exprs results;
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (is_result(i)) results.push_back(args[i]);
    if (!is_result(i) && !can_assign(args[i]->type, DataType::boolean())) return std::nullopt;
  }
  auto type = coerce_to_common(results);
  for (std::size_t i = 0; type && i < args.size(); ++i)
    args[i] = is_result(i) ? results[i / 2] : coerce(args[i], DataType::boolean());
  return type;
}

std::optional<DataType> coalesce_type(Exprs& args) {
  const bool nullable = std::all_of(args.begin(), args.end(), [](const ExprPtr& arg) { return arg->type.nullable(); });
  const auto type = coerce_to_common(args);
  return type ? std::optional(type->with_nullable(nullable)) : std::nullopt;
}

ExprPtr expand_typeof(const Exprs& args) { return make_literal(Value(args[0]->type.to_string()), DataType::string()); }

constexpr Body cheap(Body body) {
  body.cheap = true;
  return body;
}

constexpr Function logical_table[] = {
    {.name = "AND",
     .parameters = "a BOOLEAN...",
     .result = "BOOLEAN",
     .syntax = "a AND b",
     .help = "FALSE if either is FALSE, else NULL if either is NULL. `b` is not computed where `a` is FALSE.",
     .example = {"FALSE AND CAST(NULL AS BOOLEAN)", "FALSE"},
     .body = cheap({}),
     .expand = make_and},
    {.name = "OR",
     .parameters = "a BOOLEAN...",
     .result = "BOOLEAN",
     .syntax = "a OR b",
     .help = "TRUE if either is TRUE, else NULL if either is NULL. `b` is not computed where `a` is TRUE.",
     .example = {"TRUE OR CAST(NULL AS BOOLEAN)", "TRUE"},
     .body = cheap({}),
     .expand = make_or},
    {.name = "NOT",
     .parameters = "a BOOLEAN",
     .result = "BOOLEAN",
     .syntax = "NOT a",
     .help = "The opposite.",
     .example = {"NOT TRUE", "FALSE"},
     .body = cheap(each_row([](bool a) { return !a; }))},
    {.name = "IS NULL",
     .alias = "IS UNKNOWN",
     .parameters = "a ANY",
     .result = "BOOLEAN",
     .syntax = "a IS NULL",
     .help = "Never NULL.",
     .example = {"NULLIF(1, 1) IS NULL", "TRUE"},
     .body = cheap({null_test_kernel<true>}),
     .nulls = Nulls::never},
    {.name = "IS NOT NULL",
     .alias = "IS NOT UNKNOWN",
     .parameters = "a ANY",
     .result = "BOOLEAN",
     .syntax = "a IS NOT NULL",
     .help = "Never NULL.",
     .example = {"'' IS NOT NULL", "TRUE"},
     .body = cheap({null_test_kernel<false>}),
     .nulls = Nulls::never},
    {.name = "IS TRUE",
     .parameters = "a BOOLEAN",
     .result = "BOOLEAN",
     .syntax = "a IS TRUE",
     .help = "FALSE for NULL.",
     .example = {"(1 < 2) IS TRUE", "TRUE"},
     .body = cheap({truth_test_kernel<true, false>}),
     .nulls = Nulls::never},
    {.name = "IS NOT TRUE",
     .parameters = "a BOOLEAN",
     .result = "BOOLEAN",
     .syntax = "a IS NOT TRUE",
     .help = "TRUE for NULL.",
     .example = {"(1 < NULL) IS NOT TRUE", "TRUE"},
     .body = cheap({truth_test_kernel<true, true>}),
     .nulls = Nulls::never},
    {.name = "IS FALSE",
     .parameters = "a BOOLEAN",
     .result = "BOOLEAN",
     .syntax = "a IS FALSE",
     .help = "FALSE for NULL.",
     .example = {"(1 < NULL) IS FALSE", "FALSE"},
     .body = cheap({truth_test_kernel<false, false>}),
     .nulls = Nulls::never},
    {.name = "IS NOT FALSE",
     .parameters = "a BOOLEAN",
     .result = "BOOLEAN",
     .syntax = "a IS NOT FALSE",
     .help = "TRUE for NULL.",
     .example = {"(2 < 1) IS NOT FALSE", "FALSE"},
     .body = cheap({truth_test_kernel<false, true>}),
     .nulls = Nulls::never},
    {.name = "CASE",
     .parameters = "when ANY, then ANY...",
     .result = "the results' common type",
     .syntax = "CASE [value] WHEN test THEN result ... [ELSE result] END",
     .help = "The result of the first test that is TRUE, or that equals `value`. No other result is computed.",
     .example = {"CASE WHEN 1 > 2 THEN 1 / 0 ELSE 7 END", "7"},
     .type = case_type,
     .nulls = Nulls::as_typed},
    {.name = "IF",
     .parameters = "test BOOLEAN, then ANY, else ANY",
     .result = "the results' common type",
     .help = "`then` if the test is TRUE, and `else` if it is FALSE or NULL.",
     .example = {"IF(1 > 2, 'yes', 'no')", "no"},
     .expand = [](const Exprs& args) { return match_signature(builtin_function("CASE"), args); }},
    {.name = "COALESCE",
     .parameters = "value ANY...",
     .result = "their common type",
     .help = "The first value that is not NULL.",
     .example = {"COALESCE(NULL, 2, 3)", "2"},
     .type = coalesce_type,
     .nulls = Nulls::as_typed},
    {.name = "IFNULL",
     .parameters = "value ANY, otherwise ANY",
     .result = "their common type",
     .help = "`COALESCE` of two values.",
     .example = {"IFNULL(NULLIF(1, 1), 0)", "0"},
     .expand = [](const Exprs& args) { return match_signature(builtin_function("COALESCE"), args); }},
    {.name = "NULLIF",
     .parameters = "value ANY, unwanted ANY",
     .result = "the value's type",
     .help = "NULL if the two are equal, else `value`.",
     .example = {"NULLIF(0, 0)", "NULL"},
     .expand =
         [](const Exprs& args) {
           return make_call("CASE", {make_call("=", args), make_null(args[0]->type), args[0]});
         }},
    {.name = "CAST",
     .parameters = "value ANY",
     .result = "type",
     .syntax = "CAST(value AS type)",
     .help = "Converts a value. It is an error if the value is malformed or does not fit.",
     .example = {"CAST('12.345' AS DECIMAL(4, 2))", "12.35"},
     .body = {cast_kernel<OnCastFailure::error>},
     .type = never_by_name},
    {.name = "TRY_CAST",
     .parameters = "value ANY",
     .result = "type",
     .syntax = "TRY_CAST(value AS type)",
     .help = "Gives NULL where `CAST` fails.",
     .example = {"TRY_CAST('tea' AS INT)", "NULL"},
     .body = {cast_kernel<OnCastFailure::null>},
     .type = never_by_name},
    {.name = "TYPEOF",
     .parameters = "value ANY, [serializable BOOLEAN]",
     .result = "STRING",
     .help = "The name of the value's type.",
     .example = {"TYPEOF(1.50)", "DECIMAL(3, 2) NOT NULL"},
     .expand = expand_typeof},
};

}  // namespace

std::span<const Function> logical_functions() { return logical_table; }

}  // namespace weir
