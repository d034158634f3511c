#pragma once

#include <functional>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include <weir/operators/operator_spec.hpp>
#include <weir/operators/typed/collector.hpp>

namespace weir {
namespace detail {

/// Batches kept in memory by a two-phase sink. It plays the part of an outside system, so it outlives attempts and
/// jobs. Copies share the batches, and any thread may call them.
class BatchStore {
 public:
  BatchStore();

  /// Makes what is kept of a batch.
  using Keep = std::function<BatchPtr(const Batch&)>;

  /// A copy has no spare room, of which a filtered batch may have a great deal.
  [[nodiscard]] OperatorLogic sink(Keep keep = &Batch::copy) const;
  /// Shows `read` the committed batches, in order of commit. It may change them.
  void with_committed(const std::function<void(std::vector<BatchPtr>&)>& read) const;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace detail

/// The records that reached a `collect` sink, each exactly once. They appear as checkpoints complete, and when the job
/// finishes. Any thread may call it.
template <class T>
class Collected {
 public:
  explicit Collected(detail::BatchStore store) : store_(std::move(store)) {}

  /// A copy of those committed so far. One subtask's records are in order.
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> all;
    store_.with_committed([&](std::vector<BatchPtr>& batches) {
      for (const BatchPtr& batch : batches) {
        const std::vector<T>& records = detail::records_of<T>(*batch).records;
        all.insert(all.end(), records.begin(), records.end());
      }
    });
    return all;
  }

  /// The same, but it forgets them, so that a job without an end does not fill the memory.
  [[nodiscard]] std::vector<T> take() const {
    std::vector<BatchPtr> taken;
    store_.with_committed([&](std::vector<BatchPtr>& batches) { taken.swap(batches); });
    std::vector<T> all;
    for (const BatchPtr& batch : taken) {
      std::vector<T>& records = detail::records_of<T>(*batch).records;
      all.insert(all.end(), std::make_move_iterator(records.begin()), std::make_move_iterator(records.end()));
    }
    return all;
  }

 private:
  detail::BatchStore store_;
};

}  // namespace weir
