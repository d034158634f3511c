#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <weir/operators/operator.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {

/// Carries a query's rows from its last operator to the thread that reads them. It holds a few batches: when the reader
/// is slow, the operator parks, and backpressure slows the whole job.
class ResultQueue : public std::enable_shared_from_this<ResultQueue> {
 public:
  /// For one subtask, and one attempt at it.
  [[nodiscard]] OperatorFactory sink();

  /// Nothing if no batch came within `patience`, or if the queue is drained.
  [[nodiscard]] std::optional<ColumnBatch> pop(Duration patience);
  /// Whether the operator has ended, in any way, and its last batch has been taken.
  [[nodiscard]] bool drained() const;

 private:
  class Writer;

  /// If the queue is full, leaves the batch, and calls `wake` once there is room.
  [[nodiscard]] bool try_push(ColumnBatch& batch, const std::function<void()>& wake);
  void close();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<ColumnBatch> batches_;
  std::function<void()> wake_writer_;
  bool closed_ = false;
};

}  // namespace weir
