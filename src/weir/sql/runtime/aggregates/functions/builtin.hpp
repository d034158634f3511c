#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <weir/sql/runtime/aggregates/aggregate_function.hpp>
#include <weir/sql/runtime/aggregates/functions/accumulator.hpp>

namespace weir {

/// What an accumulator is made for.
struct AccumulatorRequest {
  const AggregateCall& call;
  std::vector<DataType> arguments;
  Retraction retraction = Retraction::never;

  [[nodiscard]] bool retracts() const { return retraction != Retraction::never; }
};

/// One built-in aggregate or window function.
struct BuiltinAggregate {
  AggregateFunctionInfo info;
  std::size_t min_arguments = 1;
  std::size_t max_arguments = 1;
  /// Changes `arguments` to the types that it wants, and gives the result's, or nothing if it refuses them.
  /// A result that is NOT NULL stays so only where the function is sure to see a row, unless it is `never_null`.
  std::optional<DataType> (*resolve)(std::span<DataType> arguments) = nullptr;
  /// Null for a window function that only batch mode has.
  std::unique_ptr<Accumulator> (*make)(const AccumulatorRequest& request) = nullptr;
  std::string_view synonym_of = {};
  bool never_null = false;
  bool sees_nulls = false;  ///< By default; otherwise a row with a NULL argument is skipped.
  bool follows_order = false;
};

using BuiltinAggregates = std::vector<BuiltinAggregate>;

void add_sum_aggregates(BuiltinAggregates& functions);
void add_variance_aggregates(BuiltinAggregates& functions);
void add_ordered_value_aggregates(BuiltinAggregates& functions);
void add_sequence_aggregates(BuiltinAggregates& functions);
void add_approximate_aggregates(BuiltinAggregates& functions);
void add_window_functions(BuiltinAggregates& functions);

[[nodiscard]] std::unique_ptr<Accumulator> make_user_accumulator(const AccumulatorRequest& request);

/// For a built-in or a user's function. Throws ConfigError if it would have to retract and cannot.
[[nodiscard]] std::unique_ptr<Accumulator> make_accumulator(const AccumulatorRequest& request);
/// Whether a row with a NULL argument is kept from the call.
[[nodiscard]] bool skips_nulls(const AggregateCall& call);
/// Whether two states of the call can be merged at all, if only in order.
[[nodiscard]] bool can_merge(const AggregateCall& call);
[[nodiscard]] bool is_window_function(const AggregateCall& call);

}  // namespace weir
