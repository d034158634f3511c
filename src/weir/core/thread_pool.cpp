#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include <concurrentqueue/concurrentqueue.h>
#include <semaphore.h>

#include <weir/core/executor.hpp>

namespace weir {
namespace {

class ThreadPool final : public Executor {
 public:
  explicit ThreadPool(int max_threads) : max_threads_(static_cast<std::size_t>(max_threads)) {
    sem_init(&posted_, 0, 0);
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() override {
    for (std::size_t count = unfinished_; count != 0; count = unfinished_) unfinished_.wait(count);
    for (std::size_t i = 0; i < threads_.size(); ++i) hand_over(nullptr);
    for (std::thread& thread : threads_) thread.join();
    sem_destroy(&posted_);
  }

  void post(std::function<void()> work) override {
    const std::size_t unfinished = ++unfinished_;
    {
      const std::lock_guard lock(threads_mutex_);
      if (threads_.size() < std::min(unfinished, max_threads_)) threads_.emplace_back([this] { serve(); });
    }
    hand_over(std::move(work));
  }

 private:
  void hand_over(std::function<void()> work) {
    queue_.enqueue(std::move(work));
    sem_post(&posted_);
  }

  /// Until it is handed an empty function.
  void serve() {
    while (true) {
      while (sem_wait(&posted_) != 0) continue;
      std::function<void()> work;
      while (!queue_.try_dequeue(work)) std::this_thread::yield();
      if (!work) return;
      work();
      work = nullptr;
      if (--unfinished_ == 0) unfinished_.notify_all();
    }
  }

  std::size_t max_threads_;
  moodycamel::ConcurrentQueue<std::function<void()>> queue_;
  sem_t posted_{};
  std::atomic<std::size_t> unfinished_{0};
  std::mutex threads_mutex_;
  std::vector<std::thread> threads_;
};

}  // namespace

std::unique_ptr<Executor> make_thread_pool(int max_threads) { return std::make_unique<ThreadPool>(max_threads); }

}  // namespace weir
