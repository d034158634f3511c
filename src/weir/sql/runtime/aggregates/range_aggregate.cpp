#include <utility>
#include <vector>

#include <weir/sql/runtime/aggregates/accumulators.hpp>
#include <weir/sql/runtime/aggregates/range_aggregate.hpp>

namespace weir {

Column aggregate_ranges(const AggregateCall& call, const ColumnBatch& rows, std::span<const std::uint32_t> ends) {
  Accumulators accumulators(rows.types(), {&call, 1}, Retraction::never);
  std::vector<Group> owned;
  std::vector<GroupState> groups;
  std::vector<AggregateStep> steps;
  std::uint32_t row = 0;
  for (const std::uint32_t end : ends) {
    groups.push_back(owned.emplace_back(accumulators.create(0)).get());
    for (; row < end; ++row) steps.push_back({groups.back(), row, 1});
  }
  accumulators.apply(steps, rows);
  std::vector<Column> results = accumulators.make_results(ends.size());
  accumulators.emit(groups, results);
  return std::move(results[0]);
}

}  // namespace weir
