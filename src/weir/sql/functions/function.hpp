#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <weir/sql/functions/evaluator.hpp>
#include <weir/sql/functions/expression.hpp>

// What a built-in scalar function is made of. To add one, add an entry to the table at the end of its family's file.

namespace weir {

struct UserScalarFunction;

/// A kernel's arguments. Each may have more rows than are asked for, and may be labelled with another type of the same
/// bits, so kernels take types from the call.
using KernelArgs = std::span<const ColumnPtr>;
/// Computes a call for a number of rows. It belongs to one evaluator, and so may keep caches.
using Kernel = std::function<Column(KernelArgs args, std::size_t rows)>;

/// How a function is computed. `each_row` and `prepared` in executors.hpp make one from a lambda.
struct Body {
  Kernel (*prepare)(const Expr& call, const EvaluationContext& context) = nullptr;
  bool adds_nulls = false;  ///< It may give NULL although no argument is NULL.
  bool cheap = false;       ///< It cannot fail, and costs less than picking out the rows that need it.
  bool keeps_list = false;  ///< `prepare` takes in the constants after the first argument, so they get no columns.
};

enum class Nulls : std::uint8_t {
  follow_arguments,  ///< The result is nullable if an argument is, or if the body adds NULLs.
  never,
  as_typed,  ///< `Function::type` decides.
};

enum class Volatility : std::uint8_t { pure, query_time, each_row };

/// One signature of a function. Entries of the same name are tried in order.
struct Function {
  struct Example {
    std::string_view sql;
    std::string_view result;
  };

  std::string_view name;
  std::string_view alias;
  /// Such as "text STRING, start INT = 1, [more ANY], rest ANY...". `parameter_classes` in signature.cpp has the types.
  std::string_view parameters;
  std::string_view result;  ///< A type's name; if `type` or `expand` is given, only for the manual.
  std::string_view syntax;  ///< For the manual, where it is not `NAME(parameters)`.
  std::string_view help;    ///< Empty for a function that only other functions call.
  Example example;
  Body body;
  /// Checks and converts the arguments beyond what `parameters` says. Gives the result's type, or nothing if unfit.
  std::optional<DataType> (*type)(Exprs& args) = nullptr;
  /// Gives an equivalent expression to use in place of a call, or nullptr to go on to `type` and `body`, if any.
  ExprPtr (*expand)(const Exprs& args) = nullptr;
  Nulls nulls = Nulls::follow_arguments;
  Volatility volatility = Volatility::pure;
  const UserScalarFunction* user = nullptr;
};

std::span<const Function> comparison_functions();
std::span<const Function> logical_functions();
std::span<const Function> arithmetic_functions();
std::span<const Function> math_functions();
std::span<const Function> string_functions();
std::span<const Function> pattern_functions();
std::span<const Function> encoding_functions();
std::span<const Function> time_arithmetic_functions();
std::span<const Function> time_field_functions();
std::span<const Function> time_conversion_functions();
std::span<const Function> construction_functions();
std::span<const Function> collection_functions();
std::span<const Function> json_reading_functions();
std::span<const Function> json_writing_functions();

/// The first entry of that name, which must exist.
[[nodiscard]] std::shared_ptr<const Function> builtin_function(std::string_view name);
/// A call with nothing checked or converted.
[[nodiscard]] ExprPtr make_typed_call(std::shared_ptr<const Function> function, Exprs args, DataType type);
/// The call, if the arguments fit this entry; else nullptr.
[[nodiscard]] ExprPtr match_signature(const std::shared_ptr<const Function>& function, Exprs args);
/// As the manual and errors show it.
[[nodiscard]] std::string describe_signature(const Function& function);

/// Like `make_cast`, but leaves alone an operand whose stored values would not change.
[[nodiscard]] ExprPtr coerce(const ExprPtr& operand, const DataType& type);
/// Converts all to their common type and gives it, if they have one.
std::optional<DataType> coerce_to_common(std::span<ExprPtr> operands, decltype(&common_type) common = common_type);

/// The text of a literal, such as a keyword.
[[nodiscard]] inline std::string_view literal_text(const ExprPtr& literal) {
  return literal->value.as<std::string_view>();
}

}  // namespace weir
