#pragma once

#include <string>
#include <unordered_map>

#include <weir/sql/planner/context.hpp>
#include <weir/sql/planner/plan_tools.hpp>

namespace weir::planner {

/// Names each operator's state by what that state means, so that an edited query finds the state of the operators
/// that did not change, and no other.
///
/// Every node's rows, and each of its columns, get a digest of how they derive from the tables. Positions, aliases,
/// unread columns, parallelism and whatever lies downstream have no part in it. These digests are in users'
/// checkpoints: changing how they are made orphans that state.
class Lineage {
 public:
  explicit Lineage(const Context& context) : context_(context) {}

  /// A digest of the node's definition, of its inputs' rows, and of the columns that its operator stores.
  [[nodiscard]] std::string state_name(const PlanPtr& node);

 private:
  struct Derivation {
    std::string rows;
    Schema columns;  ///< Each name is a digest.
  };

  const Derivation& derivation_of(const PlanPtr& node);
  Derivation derive(const PlanNode& node);
  Derivation derive_operator(const PlanNode& node);

  const Context& context_;
  std::unordered_map<PlanPtr, Derivation> known_;
};

}  // namespace weir::planner
