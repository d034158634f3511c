#pragma once

#include <string>

#include <weir/sql/planner/plan_tools.hpp>

namespace weir::planner {

/// A short digest of some text, the same in every release.
[[nodiscard]] std::string digest(std::string_view text);

/// Spells the parts of an operation, calling its input's columns by the names in `scope`.
struct Speller {
  const Schema& scope;
  /// For telling operations apart: types count, and each expression becomes a digest. Otherwise it is for people.
  bool exact = false;

  [[nodiscard]] std::string column(std::size_t index) const;
  [[nodiscard]] std::string columns(const Columns& indexes) const;
  [[nodiscard]] std::string expression(const ExprPtr& expr) const;
  [[nodiscard]] std::string expressions(const Exprs& list) const;
};

/// All that defines the node's operation, such as `groupBy=[shop], select=[COUNT(*)]`. It leaves out which columns a
/// join or a rank passes on, and never shows a table's options, which may hold secrets.
[[nodiscard]] std::string describe_operation(const PlanNode& node, const Speller& speller);

}  // namespace weir::planner
