#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weir/sql/binder/logical_plan.hpp>
#include <weir/sql/parser/ast.hpp>

namespace weir::binding {

/// What `SELECT /*+ STATE_TTL('orders' = '1 d') */` says of the tables in that SELECT's FROM.
class HintedTtls {
 public:
  HintedTtls() = default;
  /// Refuses a name that no table of FROM has.
  explicit HintedTtls(const ast::Select& select);

  /// For a join or an aggregate that reads these tables. Empty if the hint names none of them.
  [[nodiscard]] logical::StateTtlHints of(const std::vector<const ast::Table*>& inputs) const;

 private:
  std::map<std::string, Duration> ttls_;
};

/// The same node with the hints, if it is a `Stateful` and there are any.
template <typename Stateful>
[[nodiscard]] PlanPtr with_state_ttl(const PlanPtr& plan, const logical::StateTtlHints& hints) {
  if (hints.empty() || plan->as<Stateful>() == nullptr) return plan;
  Stateful operation = *plan->as<Stateful>();
  operation.state_ttl = hints;
  return make_plan(std::move(operation), plan->inputs, plan->fields);
}

}  // namespace weir::binding
