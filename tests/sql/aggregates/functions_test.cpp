#include <cmath>
#include <limits>

#include <doctest/doctest.h>

#include <weir/sql/runtime/aggregates/accumulators.hpp>
#include <weir/sql/runtime/aggregates/range_aggregate.hpp>
#include <weir/sql/runtime/aggregates/user_aggregate.hpp>

#include "tests/sql/aggregates/rig.hpp"

namespace weir::testing::aggregates {
namespace {

/// One call over one column of values.
class OneGroup {
 public:
  OneGroup(const AggregateCall& call, DataType type, bool retracts = false)
      : input_{std::move(type)},
        accumulators_(input_, {&call, 1}, retraction_if(retracts)),
        group_(accumulators_.create(0)) {}
  OneGroup(std::string_view name, const DataType& type, bool retracts = false)
      : OneGroup(call_of(name, {0}, {type}), type, retracts) {}

  template <class T>
  OneGroup& add(const std::vector<T>& values, std::int8_t weight = 1) {
    std::vector<std::vector<Value>> rows;
    std::vector<AggregateStep> steps;
    for (const T& value : values) {
      steps.push_back({group_.get(), static_cast<std::uint32_t>(rows.size()), weight});
      rows.push_back({Value(value)});
    }
    accumulators_.apply(steps, ColumnBatch::from_rows(input_, rows));
    return *this;
  }

  /// By way of a partial result, so that storing and merging are tested too.
  OneGroup& merge(OneGroup& other) {
    ByteWriter partial;
    other.accumulators_.write_partial(other.group_.get(), partial);
    const std::array groups{group_.get()};
    accumulators_.merge_partials(groups, std::array{0U}, Column::constant(DataType::bytes(), partial.view(), 1));
    return *this;
  }

  std::string result() {
    std::vector<Column> results = accumulators_.make_results();
    accumulators_.emit(std::array{group_.get()}, results);
    return to_text(results[0].at(0), results[0].type());
  }

 private:
  std::vector<DataType> input_;
  Accumulators accumulators_;
  Group group_;
};

TEST_CASE("a sum overflows only if its result does not fit") {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  CHECK(OneGroup("SUM", DataType::bigint()).add<std::int64_t>({most, most, -most}).result() == std::to_string(most));
  CHECK(OneGroup("AVG", DataType::bigint()).add<std::int64_t>({most, most}).result() == std::to_string(most));
  CHECK_THROWS_WITH(OneGroup("SUM", DataType::tinyint()).add<int>({100, 28}).result(), doctest::Contains("overflow"));
  const Int128 huge = Int128{most} * most;
  CHECK_THROWS_WITH(OneGroup("SUM", DataType::decimal(38, 0)).add<Int128>({huge, huge, huge}).result(),
                    doctest::Contains("overflow"));
}

TEST_CASE("retracting a huge or infinite value leaves the sum of the rest") {
  const std::vector extremes{1e30, std::numeric_limits<double>::infinity(), std::nan("")};
  OneGroup sum("SUM", DataType::float64(), true);
  CHECK(sum.add(extremes).add<double>({0.1}).result() == "NaN");
  CHECK(sum.add(extremes, -1).result() == "0.1");
}

TEST_CASE("variance survives a mean that dwarfs the spread") {
  CHECK(OneGroup("VAR_SAMP", DataType::float64()).add<double>({1e9 + 1, 1e9 + 2, 1e9 + 3}).result() == "1.0");
  CHECK(OneGroup("STDDEV_POP", DataType::float64()).add<double>({0.1, 0.1, 0.1}).result() == "0.0");
  constexpr std::int64_t base = 4'000'000'000'000'000'000;
  CHECK(OneGroup("VAR_SAMP", DataType::bigint()).add<std::int64_t>({base, base + 10, base + 20}).result() == "100");
}

TEST_CASE("NaN is the greatest number") {
  for (const bool retracts : {false, true}) {
    const std::vector values{1.0, std::nan(""), -2.0};
    CHECK(OneGroup("MAX", DataType::float64(), retracts).add(values).result() == "NaN");
    CHECK(OneGroup("MIN", DataType::float64(), retracts).add(values).result() == "-2.0");
  }
}

TEST_CASE("merging two halves gives the answer of the whole") {
  for (const char* name : {"SUM", "AVG", "VAR_POP", "MIN", "COLLECT", "ARRAY_AGG", "FIRST_VALUE", "LAST_VALUE",
                           "JSON_ARRAYAGG", "APPROX_COUNT_DISTINCT"}) {
    for (const bool retracts : {false, true}) {
      CAPTURE(name);
      const DataType type = DataType::float64();
      if (retracts && !can_retract(call_of(name, {0}, {type}))) continue;
      OneGroup later(name, type, retracts);
      later.add<double>({2, 8});
      CHECK(OneGroup(name, type, retracts).add<double>({4, 2}).merge(later).result() ==
            OneGroup(name, type, retracts).add<double>({4, 2, 2, 8}).result());
    }
  }
}

TEST_CASE("an approximate count is within a few percent, merged or not") {
  for (const int count : {2'500, 40'000}) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    OneGroup all("APPROX_COUNT_DISTINCT", DataType::integer());
    const std::string estimate = all.add(values).result();
    CHECK(std::stod(estimate) == doctest::Approx(count).epsilon(0.03));
    CHECK(OneGroup("APPROX_COUNT_DISTINCT", DataType::integer()).add<int>({1, 2}).merge(all).result() == estimate);
  }
}

TEST_CASE("a running percentile follows additions and retractions") {
  const std::vector input{DataType::float64(), DataType::float64()};
  const AggregateCall call = call_of("PERCENTILE", {0, 1}, input);
  Accumulators accumulators(input, {&call, 1}, Retraction::of_any);
  const Group group = accumulators.create(0);
  constexpr std::uint32_t width = 9;
  std::mt19937 random(1);
  std::vector<std::vector<Value>> rows;
  std::vector<AggregateStep> steps;
  for (std::uint32_t row = 0; row < 300; ++row) {
    rows.push_back({Value(static_cast<double>(random() % 20)), Value(0.25)});
    if (row >= width) steps.push_back({group.get(), row - width, -1});
    steps.push_back({group.get(), row, 1, true});
  }
  std::vector<Column> results = accumulators.make_results();
  accumulators.play(steps, ColumnBatch::from_rows(input, rows), results);
  for (std::size_t row = width; row < rows.size(); ++row) {
    std::vector<double> frame;
    for (std::size_t back = 0; back < width; ++back) frame.push_back(rows[row - back][0].as<double>());
    std::ranges::sort(frame);
    REQUIRE(results[0].values<double>()[row] == frame[2]);
  }
}

TEST_CASE("a single value must be single") {
  OneGroup single("SINGLE_VALUE", DataType::integer(), true);
  CHECK(single.result() == "NULL");
  CHECK_THROWS_WITH(single.add<int>({1, 2}).result(), doctest::Contains("more than one row"));
  CHECK(single.add<int>({1}, -1).result() == "2");
}

TEST_CASE("a wrong call is told the right form") {
  CHECK_THROWS_WITH((void)resolve_aggregate("sum", std::array{DataType::string()}),
                    "cannot apply SUM to (STRING). It is called as SUM([DISTINCT] number).");
  CHECK_THROWS_WITH(OneGroup("APPROX_COUNT_DISTINCT", DataType::integer(), true), doctest::Contains("cannot retract"));
}

TEST_CASE("each run of rows has a result, even an empty one") {
  const Column sums = aggregate_ranges(call_of("SUM", {Sale::amount_column}),
                                       batch_of(Sales{sale(1, 1), sale(1, 2), sale(1, 4)}), std::array{2U, 2U, 3U});
  CHECK((sums.value(0) == Value(3) && sums.is_null(1) && sums.value(2) == Value(4)));
}

struct ProductAccumulator final : UserAccumulator {
  std::int64_t product = 1;

  void accumulate(std::span<const Value> arguments) override { product *= arguments[0].as<std::int64_t>(); }
  void retract(std::span<const Value> arguments) override { product /= arguments[0].as<std::int64_t>(); }
  void merge(const UserAccumulator& other) override { product *= other.result().as<std::int64_t>(); }
  [[nodiscard]] Value result() const override { return Value(product); }
  void write(ByteWriter& out) const override { out.fixed(product); }
  void read(ByteReader& in) override { product = in.fixed<std::int64_t>(); }
};

TEST_CASE("a user's function accumulates, retracts and merges") {
  AggregateCall call;
  call.name = "product";
  call.arguments = {0};
  call.type = DataType::bigint();
  call.user = std::make_shared<UserAggregate>(UserAggregate{
      call.name, {call.type}, call.type, true, true, [] { return std::make_unique<ProductAccumulator>(); }});
  OneGroup other(call, call.type, true);
  other.add<int>({5, 7});
  CHECK(OneGroup(call, call.type, true).add<int>({2, 3}).merge(other).add<int>({7}, -1).result() == "30");
}

}  // namespace
}  // namespace weir::testing::aggregates
