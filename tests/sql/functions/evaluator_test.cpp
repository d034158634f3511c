#include <tuple>

#include <doctest/doctest.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/evaluator.hpp>
#include <weir/sql/functions/registry.hpp>
#include <weir/sql/functions/string_operations.hpp>
#include <weir/sql/functions/text_search.hpp>
#include <weir/sql/functions/unicode.hpp>
#include <weir/table/text.hpp>

#include "tests/support/random_values.hpp"

namespace weir {
namespace {

/// Random expressions over two small integers, built from earlier ones so that subexpressions repeat.
class ExpressionMaker {
 public:
  explicit ExpressionMaker(Random& random) : random_(random) {
    for (int round = 0; round < 8; ++round) {
      conditions_.push_back(new_condition());
      numbers_.push_back(new_number());
    }
  }
  ExprPtr number() { return numbers_[random_.below(numbers_.size())]; }
  ExprPtr condition() { return conditions_[random_.below(conditions_.size())]; }

 private:
  ExprPtr new_number() {
    const ExprPtr divisor = number();
    switch (random_.below(4)) {
      case 0:
        return make_call("+", {number(), number()});
      case 1:
        return make_call("COALESCE", {number(), number(), number()});
      case 2:
        return make_call("CASE", {condition(), number(), condition(), number()});
      default:
        return make_call("CASE",
                         {make_call("<>", {divisor, make_integer(0)}), make_call("/", {number(), divisor}), number()});
    }
  }
  ExprPtr new_condition() {
    switch (random_.below(5)) {
      case 0:
        return make_call("AND", {condition(), make_call("<", {number(), number()}), condition()});
      case 1:
        return make_call("OR", {condition(), make_call("=", {number(), number()})});
      case 2:
        return make_call("NOT", {condition()});
      case 3:
        return make_call("IS NULL", {number()});
      default:
        return make_call("<", {number(), number()});
    }
  }

  Random& random_;
  Exprs numbers_{make_column(0, DataType::bigint()), make_column(1, DataType::bigint()), make_integer(1)};
  Exprs conditions_{make_null(DataType::boolean()), make_call("<", {numbers_[0], numbers_[1]})};
};

using Maybe = std::optional<std::int64_t>;

/// SQL's rules for one row, written as plainly as can be.
Maybe interpret(const ExprPtr& expr, const std::vector<Value>& row) {
  if (expr->kind != ExprKind::call) {
    const Value& value = expr->is_column() ? row[expr->index] : expr->value;
    return value.is_null() ? Maybe() : value.as<std::int64_t>();
  }
  const auto arg = [&](std::size_t i) { return interpret(expr->args[i], row); };
  const std::size_t count = expr->args.size();
  const std::string& name = expr->name;
  if (name == "AND" || name == "OR") {
    Maybe result = name == "AND";
    for (std::size_t i = 0; i < count; ++i) {
      const Maybe operand = arg(i);
      if (operand == Maybe(name == "OR")) return operand;
      if (!operand) result.reset();
    }
    return result;
  }
  for (std::size_t i = 0; name == "CASE"; i += 2) {
    if (i + 1 == count || arg(i) == 1) return arg(std::min(i + 1, count - 1));
  }
  for (std::size_t i = 0; name == "COALESCE"; ++i) {
    if (const Maybe value = arg(i); value || i + 1 == count) return value;
  }
  const Maybe a = arg(0);
  if (name == "IS NULL") return !a;
  const Maybe b = arg(count - 1);
  if (!a || !b) return {};
  return name == "NOT" ? !*a
         : name == "+" ? *a + *b
         : name == "/" ? *a / *b
         : name == "<" ? *a < *b
                       : (*a == *b) == (name == "=");
}

ColumnBatch small_integers(Random& random, std::size_t size) {
  std::vector<std::vector<Value>> rows(size);
  for (auto& row : rows) {
    while (row.size() < 2) row.push_back(random.chance(0.2) ? Value() : Value(random.between(-2, 2)));
  }
  return ColumnBatch::from_rows(std::vector(2, DataType::bigint()), rows);
}

/// IDENTITY(x), which counts the rows that it is given.
FunctionRegistry counting_registry(std::size_t& calls, bool deterministic = true) {
  FunctionRegistry registry;
  registry.add({.name = "identity",
                .parameters = {DataType::bigint()},
                .result = DataType::bigint(),
                .deterministic = deterministic,
                .compute = [&calls](std::span<const ColumnPtr> args, std::size_t rows) {
                  calls += rows;
                  Column copy = *args[0];
                  copy.resize(rows);
                  return copy;
                }});
  return registry;
}

}  // namespace

TEST_CASE("batches give what a row at a time gives, and guarded divisions never fail") {
  Random random(9);
  for (int round = 0; round < 150; ++round) {
    ExpressionMaker maker(random);
    const Exprs outputs{maker.number(), maker.condition(), maker.number()};
    const ExprPtr filter = round % 2 == 0 ? maker.condition() : make_boolean(true);
    Evaluator evaluator(outputs, filter, {});
    for (const std::size_t size : {3, 70, 0, 9}) {
      const ColumnBatch input = small_integers(random, size);
      const ColumnBatch output = evaluator.evaluate(input);
      std::size_t kept = 0;
      for (std::size_t row = 0; row < size; ++row) {
        if (interpret(filter, input.row(row)) != 1) continue;
        REQUIRE(kept < output.size());
        for (std::size_t i = 0; i < outputs.size(); ++i) {
          REQUIRE(interpret(make_column(i, {}), output.row(kept)) == interpret(outputs[i], input.row(row)));
        }
        ++kept;
      }
      REQUIRE(kept == output.size());
    }
  }
}

TEST_CASE("a call that the filter and the outputs repeat is computed once for each row") {
  std::size_t calls = 0;
  const FunctionRegistry registry = counting_registry(calls);
  const auto call = [&] { return registry.resolve("IDENTITY", {make_column(0, DataType::bigint())}); };
  Evaluator evaluator({call(), make_call("+", {call(), call()})}, make_call(">", {call(), make_integer(0)}), {});
  Random random(10);
  CHECK(evaluator.evaluate(small_integers(random, 100)).size() > 0);
  CHECK(calls == 100);
}

TEST_CASE("a call on constants is computed once, unless the function is not deterministic") {
  for (const bool deterministic : {true, false}) {
    std::size_t calls = 0;
    Evaluator evaluator({counting_registry(calls, deterministic).resolve("identity", {make_integer(7)})}, {});
    Random random(11);
    CHECK(evaluator.evaluate(small_integers(random, 100)).row(99)[0] == Value(7));
    CHECK(calls == (deterministic ? 1 : 100));
  }
}

TEST_CASE("the clock is fixed by folding only for a batch job") {
  ManualClock clock;
  clock.sleep_for(std::chrono::hours(23));
  const EvaluationContext context{.zone = TimeZone::named("Asia/Tokyo"), .clock = &clock};
  CHECK(to_string(fold_constants(make_call("CURRENT_DATE", {}), context, true)) == "DATE '1970-01-02'");
  CHECK_FALSE(fold_constants(make_call("CURRENT_DATE", {}), context)->is_literal());
  CHECK_FALSE(fold_constants(make_call("PROCTIME", {}), context, true)->is_literal());
}

TEST_CASE("a tree that doubles at each level costs only its depth") {
  const auto doubling = [] {
    ExprPtr expr = make_column(0, DataType::bigint());
    for (int level = 0; level < 200; ++level) expr = make_call("GREATEST", {expr, expr});
    return expr;
  };
  CHECK(equal(doubling(), doubling()));
  CHECK(used_columns(shift_columns(doubling(), 1)) == std::vector<std::size_t>{1});
  CHECK(to_string(doubling()).ends_with("..."));
  Random random(12);
  const ColumnBatch input = small_integers(random, 1);
  CHECK(Evaluator({doubling()}, {}).evaluate(input).row(0)[0] == input.row(0)[0]);
}

TEST_CASE("an expression may be as deep as the limit, and no deeper") {
  ExprPtr expr = make_column(0, DataType::bigint());
  while (expr->depth < max_expression_depth) expr = make_call("COALESCE", {make_column(1, DataType::bigint()), expr});
  Random random(13);
  CHECK(Evaluator({expr}, {}).evaluate(small_integers(random, 20)).size() == 20);
  CHECK_THROWS_WITH_AS(std::ignore = make_call("-", {expr}), doctest::Contains("1000 levels"), ConfigError);
}

TEST_CASE("a failed resolution lists the signatures or suggests a name") {
  CHECK_THROWS_WITH(std::ignore = make_call("LOG", {make_string("a")}),
                    doctest::Contains("LOG(base DOUBLE, x DOUBLE)"));
  CHECK_THROWS_WITH(std::ignore = make_call("UPER", {make_string("a")}), doctest::Contains("'UPPER'"));
}

TEST_CASE("no function misbehaves on any arguments that it accepts") {
  std::vector<DataType> types = testing::types_of_every_shape();
  types.insert(types.end(), {DataType::decimal(4, 4), DataType::interval_millis(), DataType::interval_months(),
                             DataType::string(), DataType::bytes()});
  const Exprs times{
      make_datetime(TypeKind::date, "0001-01-01"), make_datetime(TypeKind::timestamp, "9999-12-31 23:59:59.999999999"),
      make_datetime(TypeKind::timestamp_ltz, "1969-12-31 23:59:59.9"), make_datetime(TypeKind::time, "23:59:59")};
  Random random(14);
  const auto argument = [&] {
    if (random.chance(0.15))
      return random.chance(0.3)   ? make_null()
             : random.chance(0.3) ? make_string("MONTH")
                                  : times[random.below(times.size())];
    const DataType type = random.chance(0.5) ? (random.chance(0.6) ? DataType::string() : DataType::smallint())
                                             : types[random.below(types.size())];
    return make_literal(testing::random_value(random, type.is_binary() ? DataType::string() : type), type);
  };
  ManualClock clock;
  for (const std::string& name : FunctionRegistry().names()) {
    for (int round = 0; round < 150; ++round) {
      Exprs args(random.below(4));
      std::generate(args.begin(), args.end(), argument);
      try {
        const ExprPtr call = make_call(name, args);
        INFO(to_string(call));
        const Value value = evaluate_constant(call, {.clock = &clock});
        REQUIRE((value.is_null() ? call->type.nullable() : value.storage() == call->type.storage()));
        REQUIRE(to_text(value, call->type).size() < 100'000'000);
      } catch (const ConfigError&) {
      } catch (const DataError&) {
      }
    }
  }
}

TEST_CASE("a formatted time does not depend on the rows before it") {
  Random random(16);
  const EvaluationContext context{.zone = TimeZone::named("Australia/Lord_Howe")};
  std::vector<std::vector<Value>> rows;
  for (auto millis = parse_timestamp("2024-04-06 14:00:00")->millis(); rows.size() < 400;
       millis += random.between(-20'000, 60'000))
    rows.push_back({Value(millis)});
  const DataType type = DataType::timestamp_ltz(3);
  for (const char* pattern : {"d H", "H:m XXX", "MMMM H:m:s.SSS 'and' H", "s"}) {
    const auto format = [&](const ExprPtr& time) { return make_call("DATE_FORMAT", {time, make_string(pattern)}); };
    const ColumnBatch all =
        Evaluator({format(make_column(0, type))}, context).evaluate(ColumnBatch::from_rows({&type, 1}, rows));
    for (std::size_t row = 0; row < rows.size(); ++row)
      REQUIRE(all.row(row)[0] == evaluate_constant(format(make_literal(rows[row][0], type)), context));
  }
}

TEST_CASE("the case of each character changes alike on the quick path and the slow") {
  for (std::int32_t c = 1; c < 0xA000; c += c < 0x800 ? 1 : 97) {
    std::string text = "Az ";
    append_code_point(text, c);
    for (const auto change : {lower_case, upper_case}) {
      Column space;
      REQUIRE(std::string(change(space, text)) + "😀" == change(space, text + "😀"));
    }
  }
}

TEST_CASE("every place of a byte is found, at any length of text") {
  Random random(15);
  for (std::size_t size = 0; size < 200; ++size) {
    std::string text;
    std::vector<std::size_t> expected;
    while (text.size() < size) {
      if (random.chance(0.2)) expected.push_back(text.size());
      text += !expected.empty() && expected.back() == text.size() ? '/' : 'x';
    }
    std::vector<std::size_t> found;
    for_each_position(text, '/', [&](std::size_t at) { return found.push_back(at), true; });
    REQUIRE(found == expected);
    Column space;
    REQUIRE(replace_text(space, text, "/", "") == std::string(size - found.size(), 'x'));
    REQUIRE(replace_text(space, replace_text(space, text, "/", "<->"), "<->", "/") == text);
    for (std::size_t from = 0; from <= size; from += 7) {
      for (const std::string_view wanted : {"//", "x/x/", "/xxxxxxx/"})
        REQUIRE(find_text(text, wanted, from) == text.find(wanted, from));
    }
  }
}

}  // namespace weir
