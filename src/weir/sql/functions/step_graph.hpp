#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include <weir/sql/functions/function.hpp>

namespace weir {

/// Expressions compiled to a graph of steps, in which equal subexpressions are one step. For one thread.
class StepGraph {
 public:
  struct Step;

  explicit StepGraph(EvaluationContext context);
  StepGraph(const StepGraph&) = delete;
  StepGraph& operator=(const StepGraph&) = delete;
  ~StepGraph();

  Step& add(const ExprPtr& expr);

  /// The rows that steps are computed for while it lives: a batch, or some rows of the enclosing scope. A step is
  /// computed at most once in a scope, and not at all if an enclosing scope has its values.
  class Scope {
   public:
    Scope(StepGraph& graph, const ColumnBatch& input);
    /// `rows` ascend, and must outlive it.
    Scope(Scope& parent, RowIndices rows);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    /// May have more rows than the scope, and another type of the same bits.
    const ColumnPtr& values(Step& step);
    /// Exactly the scope's rows, labelled with `type`.
    ColumnPtr result(Step& step, const DataType& type);
    /// Sets `rows` to those for which a condition is TRUE.
    void select(Step& condition, std::vector<std::uint32_t>& rows);

   private:
    /// What a step held for an enclosing scope.
    struct Shadowed {
      Step* step;
      ColumnPtr values;
      const Scope* scope;
    };

    ColumnPtr compute(Step& step);
    [[nodiscard]] ColumnPtr narrow(const ColumnPtr& values, const Scope* from) const;
    Column call(Step& step);
    Column junction(const Step& step, bool decisive);
    Column choose_case(const Step& step);
    Column coalesce(const Step& step);
    ColumnPtr values_at(Step& step, RowIndices rows);
    [[nodiscard]] bool is_cheap(const Step& step, int depth = 3) const;

    StepGraph& graph_;
    const ColumnBatch& input_;
    const Scope* parent_ = nullptr;
    RowIndices rows_;
    std::size_t size_;
    std::size_t first_shadowed_;

    friend class StepGraph;
  };

  struct Step {
    enum class Form : std::uint8_t { column, literal, kernel, all, any, choice, coalesce };
    Form form = Form::kernel;
    ExprPtr expr;
    std::vector<Step*> args;  ///< A null pointer for a constant that the kernel has taken in.
    Kernel kernel;
    std::vector<ColumnPtr> arg_values;
    ColumnPtr values;
    const Scope* scope = nullptr;  ///< Whose rows `values` has.
  };

 private:
  Step& add_new(const ExprPtr& expr);

  EvaluationContext context_;
  std::deque<Step> steps_;
  std::unordered_map<ExprPtr, Step*, ExprHash, ExprEqual> equal_steps_;
  std::unordered_map<ExprPtr, Step*> same_steps_;
  std::vector<Scope::Shadowed> shadowed_;
};

}  // namespace weir
