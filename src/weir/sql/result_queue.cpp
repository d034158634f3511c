#include <utility>

#include <weir/sql/result_queue.hpp>

namespace weir {
namespace {

constexpr std::size_t max_queued_batches = 16;

}  // namespace

class ResultQueue::Writer final : public Operator {
 public:
  explicit Writer(std::shared_ptr<ResultQueue> queue) : queue_(std::move(queue)) {}

  void open() override { wake_ = context().waker(); }

  Work process(int /*input*/, BatchPtr batch) override {
    while (!queue_->try_push(static_cast<ColumnBatch&>(*batch), wake_)) co_await Pause::until_woken;
  }

  void close() override { queue_->close(); }

 private:
  std::shared_ptr<ResultQueue> queue_;
  std::function<void()> wake_;
};

OperatorFactory ResultQueue::sink() {
  return [queue = shared_from_this()] { return std::make_unique<Writer>(queue); };
}

std::optional<ColumnBatch> ResultQueue::pop(Duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [this] { return closed_ || !batches_.empty(); });
  if (batches_.empty()) return std::nullopt;
  ColumnBatch batch = std::move(batches_.front());
  batches_.pop_front();
  // Waking the writer only when it can add several batches spares it a wake-up for each.
  const auto wake = batches_.size() <= max_queued_batches / 2 ? std::exchange(wake_writer_, nullptr) : nullptr;
  lock.unlock();
  if (wake) wake();
  return batch;
}

bool ResultQueue::drained() const {
  const std::lock_guard lock(mutex_);
  return closed_ && batches_.empty();
}

bool ResultQueue::try_push(ColumnBatch& batch, const std::function<void()>& wake) {
  const std::lock_guard lock(mutex_);
  if (batches_.size() >= max_queued_batches) {
    wake_writer_ = wake;
    return false;
  }
  batches_.push_back(std::move(batch));
  changed_.notify_one();
  return true;
}

void ResultQueue::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

}  // namespace weir
