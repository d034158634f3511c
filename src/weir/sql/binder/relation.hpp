#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include <weir/sql/binder/plan_building.hpp>

namespace weir::binding {

/// Identifies a column throughout a statement, wherever joins and projections move it.
using ColumnId = std::size_t;

class ColumnIds {
 public:
  [[nodiscard]] ColumnId next() { return count_++; }

 private:
  ColumnId count_ = 0;
};

/// A plan under construction, with an id for each of its columns.
///
/// The column references of a freshly bound expression hold ids. `lower` turns them into this plan's positions, and an
/// id that the plan lacks, which must be an enclosing query's, into an outer marker.
class Relation {
 public:
  Relation(ColumnIds& source, PlanPtr plan);
  /// The plan's first columns get `ids`, and the rest new ones.
  Relation(ColumnIds& source, PlanPtr plan, const std::vector<ColumnId>& ids);

  [[nodiscard]] const PlanPtr& plan() const { return plan_; }
  [[nodiscard]] std::size_t width() const { return ids_.size(); }
  [[nodiscard]] bool has(ColumnId id) const { return positions_.contains(id); }
  [[nodiscard]] const std::string& name_of(ColumnId id) const { return plan_->fields[positions_.at(id)].name; }
  /// References by id to the columns from position `first` on.
  [[nodiscard]] Exprs columns(std::size_t first = 0) const;

  [[nodiscard]] ExprPtr lower(const ExprPtr& expression) const;
  [[nodiscard]] Exprs lower(Exprs expressions) const;
  /// Where the expressions' values lie. Those that are not columns yet are added as such.
  [[nodiscard]] std::vector<std::size_t> materialize(const Exprs& expressions);

  /// Moves on to a plan that begins with the present columns, and returns references to its further ones.
  Exprs grow(PlanPtr wider);
  /// Moves on to a plan that has the present columns and then those of `right`, which keep their ids.
  void adopt(PlanPtr joined, const Relation& right);
  void keep_if(const Exprs& conditions);
  /// The conditions are over the columns of both.
  void join_with(const Relation& right, JoinType type, const Exprs& conditions);
  /// `lower` for this relation's columns followed by those of `right`.
  [[nodiscard]] ExprPtr lower_beside(const Relation& right, const ExprPtr& expression) const;

 private:
  void add_id(ColumnId id);
  [[nodiscard]] ExprPtr positioned(ColumnId id, std::size_t offset) const;

  ColumnIds* source_;
  PlanPtr plan_;
  std::vector<ColumnId> ids_;
  std::unordered_map<ColumnId, std::size_t> positions_;
};

/// Turns outer markers back into references by id.
[[nodiscard]] ExprPtr lift_outer_markers(const ExprPtr& expression);

}  // namespace weir::binding
