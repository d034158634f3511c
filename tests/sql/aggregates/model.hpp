#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "tests/sql/aggregates/rig.hpp"

// Slow and plain answers to compare the operators with, and random inputs for both.
namespace weir::testing::aggregates {

inline std::string model_result(const AggregateCall& call, const Sales& rows) {
  std::vector<Value> values;
  for (const Sale& row : rows) {
    const Value value = call.arguments.empty() ? Value(0) : row.values()[call.arguments[0]];
    if (value.is_null() || (call.filter && !row.flag)) continue;
    if (!call.distinct || std::ranges::count(values, value) == 0) values.push_back(value);
  }
  if (call.name == "COUNT") return std::to_string(values.size());
  if (values.empty()) return "NULL";
  const auto less = [&](const Value& a, const Value& b) { return compare_values(a, b, call.type) < 0; };
  if (call.name == "MIN") return spell(std::ranges::min(values, less), call.type);
  if (call.name == "MAX") return spell(std::ranges::max(values, less), call.type);
  if (call.name == "FIRST_VALUE") return spell(values.front(), call.type);
  if (call.name == "LAST_VALUE") return spell(values.back(), call.type);
  if (call.name == "LISTAGG") {
    Lines texts;
    for (const Value& value : values) texts.push_back(spell(value, call.type));
    return fmt::format("{}", fmt::join(texts, ","));
  }
  std::int64_t sum = 0;
  for (const Value& value : values) sum += value.as<std::int64_t>();
  return std::to_string(call.name == "SUM" ? sum : sum / std::ssize(values));
}

inline std::string model_results(const std::vector<AggregateCall>& calls, const Sales& rows) {
  Lines results;
  for (const AggregateCall& call : calls) results.push_back(model_result(call, rows));
  return fmt::format("{}", fmt::join(results, "|"));
}

/// The rows that a changelog leaves. Each retraction must match a row.
inline Lines table_of(const Lines& changelog) {
  std::multiset<std::string> table;
  for (const std::string& change : changelog) {
    if (change[0] == '+') {
      table.insert(change.substr(3));
    } else {
      REQUIRE(table.contains(change.substr(3)));
      table.erase(table.find(change.substr(3)));
    }
  }
  return {table.begin(), table.end()};
}

inline std::string spell_key(std::optional<int> key) { return key ? std::to_string(*key) : "NULL"; }

inline std::string spell_row(const Sale& row) {
  Lines cells;
  for (const Value& value : row.values()) cells.push_back(spell(value, Sale::types()[cells.size()]));
  return fmt::format("{}", fmt::join(cells, "|"));
}

inline Sales rows_where(Sales rows, const auto& condition) {
  std::erase_if(rows, [&](const Sale& row) { return !condition(row); });
  return rows;
}

inline std::vector<AggregateCall> calls_in_any_order() {
  const AggregateCall amounts = call_of("COUNT", {Sale::amount_column});
  return {call_of("COUNT", {}),
          flagged(call_of("SUM", {Sale::amount_column})),
          call_of("AVG", {Sale::amount_column}),
          call_of("MIN", {Sale::amount_column}),
          call_of("MAX", {Sale::item_column}),
          distinct(amounts),
          flagged(distinct(amounts)),
          distinct(call_of("SUM", {Sale::amount_column})),
          distinct(call_of("COUNT", {Sale::item_column}))};
}

inline std::vector<AggregateCall> calls_in_order() {
  return {call_of("FIRST_VALUE", {Sale::amount_column}), call_of("LAST_VALUE", {Sale::item_column}),
          call_of("LISTAGG", {Sale::item_column}), distinct(call_of("COUNT", {Sale::amount_column}))};
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % limit); }

  Sale row(Timestamp time = 0) {
    const auto or_null = [this](auto value) { return below(6) == 0 ? std::nullopt : std::optional(value); };
    return {or_null(below(5)), or_null(below(9) - 3), or_null(std::string(below(2) * 30 + 1, 'a' + below(3))),
            below(2) == 0, time};
  }

  /// A batch of new rows; if `retracts`, also of retractions of rows in `live`, which it keeps up to date.
  Sales changes(Sales& live, bool retracts) {
    Sales batch;
    for (int left = 1 + below(20); left > 0; --left) {
      if (retracts && !live.empty() && below(2) == 0) {
        const auto gone = std::ranges::find(live, Sale(live[below(static_cast<int>(live.size()))]));
        batch.push_back(*gone);
        batch.back().kind = below(2) == 0 ? RowKind::remove : RowKind::update_before;
        live.erase(gone);
      } else {
        batch.push_back(live.emplace_back(row()));
      }
    }
    return batch;
  }

  void perhaps_rescale(Rig& rig) {
    if (below(4) == 0) rig.rescale(1 + below(3));
  }

 private:
  std::mt19937 random_;
};

}  // namespace weir::testing::aggregates
