#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include <weir/sql/planner/context.hpp>
#include <weir/sql/planner/plan_tools.hpp>

namespace weir::planner {

/// What a column has to do with time.
enum class Role : std::uint8_t { plain, event_time, processing_time, window_start, window_end };

/// What is known about the rows of a node, from its inputs alone.
struct Traits {
  std::vector<Role> roles;
  /// The windows that the columns with a window's role describe. Each row comes before its window closes.
  std::optional<WindowSpec> window;
  bool updates = false;
  bool deletes = false;
  /// Sets of columns in which no two rows that exist together agree.
  std::vector<Columns> unique_keys;
  /// The changes of each unique key come in order, and a +U follows each -U. So the -U rows can be left out.
  bool keyed_updates = true;

  [[nodiscard]] bool append_only() const { return !updates && !deletes; }
  [[nodiscard]] bool is_time(std::size_t column) const {
    return roles[column] == Role::event_time || roles[column] == Role::processing_time;
  }
  [[nodiscard]] std::optional<std::size_t> find(Role role) const;
  /// The first of `columns` that has the role.
  [[nodiscard]] std::optional<std::size_t> find(Role role, const Columns& columns) const;
  /// Whether these columns hold the start and the end of a window of event time.
  [[nodiscard]] bool has_window_in(const Columns& columns) const;
  /// Whether a consumer that keeps the last row for each value of these columns can do without -U rows.
  [[nodiscard]] bool can_upsert_by(const Columns& columns) const;
  /// Whether the condition treats both halves of every update alike.
  [[nodiscard]] bool keeps_updates_whole(const ExprPtr& condition) const;
};

/// Works out each node's traits once.
class TraitCache {
 public:
  explicit TraitCache(const Context& context) : context_(context) {}

  [[nodiscard]] const Traits& of(const PlanPtr& node);
  [[nodiscard]] const Context& context() const { return context_; }

 private:
  const Context& context_;
  std::unordered_map<PlanPtr, Traits> known_;
};

}  // namespace weir::planner
