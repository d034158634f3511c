#pragma once

#include <vector>

#include <weir/operators/chained_operator.hpp>

namespace weir {

/// A subtask's operators, run one call at a time. The operator furthest downstream that has work goes first, so what
/// one call emits has left the chain before the next call, and a paused operator holds up all those above it.
class Chain {
 public:
  enum class Step {
    worked,
    waiting,  ///< An operator waits to be woken.
    idle,     ///< Ready for the next element.
  };

  /// The spec and the host outlive it.
  Chain(const TaskSpec& task, int inputs, ChainHost& host);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  /// Closes the operators that are open.
  ~Chain();

  void open();
  void close();
  /// While it is idle; a barrier also while it is at a safe point.
  void push(Element element);
  [[nodiscard]] Step step();
  /// For a source, while it is idle.
  [[nodiscard]] ReadStatus produce();
  /// While it is idle. False if none is due.
  [[nodiscard]] bool fire_timer();
  [[nodiscard]] Timestamp next_timer() const;
  /// Whether all that it has in hand is paused at a safe point.
  [[nodiscard]] bool at_safe_point() const;
  void checkpoint_completed(CheckpointId id);
  [[nodiscard]] bool finished() const;

  [[nodiscard]] const ChainedOperator::Siblings& operators() const { return operators_; }
  [[nodiscard]] ChainedOperator& head() const { return *operators_.front(); }
  /// The place of the operator that ran last, to which an exception belongs.
  [[nodiscard]] std::size_t current() const { return current_; }

 private:
  Clock& clock_;
  ChainedOperator::Siblings operators_;
  std::size_t current_ = 0;
};

}  // namespace weir
