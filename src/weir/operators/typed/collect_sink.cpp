#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/core.h>

#include <weir/operators/typed/collect_sink.hpp>

namespace weir::detail {

struct BatchStore::Shared {
  std::mutex mutex;
  /// By sink, then by committable.
  std::map<OperatorId, std::map<Bytes, std::vector<BatchPtr>>> staged;
  std::vector<BatchPtr> committed;
};

namespace {

class StagingOperator final : public Operator {
 public:
  StagingOperator(std::shared_ptr<BatchStore::Shared> store, BatchStore::Keep keep)
      : store_(std::move(store)), keep_(std::move(keep)) {}

  Work process(int /*input*/, BatchPtr batch) override {
    batches_.push_back(keep_(*batch));
    return {};
  }

  Work flush() override {
    if (batches_.empty()) return {};
    const SubtaskInfo& subtask = context().subtask();
    const Bytes name = fmt::format("{}-{}", subtask.attempt_id, flushes_++);
    {
      const std::lock_guard lock(store_->mutex);
      store_->staged[subtask.operator_id][name] = std::exchange(batches_, {});
    }
    context().add_committable(name, [] {});
    return {};
  }

 private:
  std::shared_ptr<BatchStore::Shared> store_;
  BatchStore::Keep keep_;
  std::vector<BatchPtr> batches_;
  std::uint64_t flushes_ = 0;
};

class StoreCommitter final : public Committer {
 public:
  StoreCommitter(std::shared_ptr<BatchStore::Shared> store, OperatorId sink) : store_(std::move(store)), sink_(sink) {}

  /// A name that is not staged has been committed already, here or by the process that took the checkpoint.
  void commit(const std::vector<Bytes>& committables, bool /*input_ended*/) override {
    const std::lock_guard lock(store_->mutex);
    for (const Bytes& name : committables) {
      auto staged = store_->staged[sink_].extract(name);
      if (staged) std::move(staged.mapped().begin(), staged.mapped().end(), std::back_inserter(store_->committed));
    }
  }

  void discard_uncommitted(const std::vector<Bytes>& keep) override {
    const std::lock_guard lock(store_->mutex);
    std::erase_if(store_->staged[sink_],
                  [&](const auto& staged) { return std::find(keep.begin(), keep.end(), staged.first) == keep.end(); });
  }

 private:
  std::shared_ptr<BatchStore::Shared> store_;
  OperatorId sink_;
};

}  // namespace

BatchStore::BatchStore() : shared_(std::make_shared<Shared>()) {}

OperatorLogic BatchStore::sink(Keep keep) const {
  return {
      .make = [store = shared_, keep = std::move(keep)] { return std::make_unique<StagingOperator>(store, keep); },
      .make_committer = [store = shared_](const JobContext& /*job*/,
                                          OperatorId sink) { return std::make_unique<StoreCommitter>(store, sink); }};
}

void BatchStore::with_committed(const std::function<void(std::vector<BatchPtr>&)>& read) const {
  const std::lock_guard lock(shared_->mutex);
  read(shared_->committed);
}

}  // namespace weir::detail
