#include <algorithm>
#include <atomic>
#include <ctime>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <concurrentqueue/concurrentqueue.h>
#include <semaphore.h>

#include <weir/core/executor.hpp>

namespace weir {
namespace {

class ThreadPool final : public Executor {
 public:
  ThreadPool(int max_threads, std::chrono::nanoseconds idle_limit)
      : max_threads_(static_cast<std::size_t>(max_threads)), idle_limit_(idle_limit) {
    sem_init(&posted_, 0, 0);
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() override {
    for (std::size_t count = unfinished_; count != 0; count = unfinished_) unfinished_.wait(count);
    std::unique_lock lock(threads_mutex_);
    std::vector<std::thread> threads = std::exchange(threads_, {});
    lock.unlock();
    for (std::size_t i = 0; i < threads.size(); ++i) hand_over(nullptr);
    for (std::thread& thread : threads) thread.join();
    if (retired_.joinable()) retired_.join();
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

  bool await_work() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    const std::int64_t nanos = now.tv_nsec + idle_limit_.count();
    const timespec deadline{.tv_sec = now.tv_sec + nanos / std::nano::den, .tv_nsec = nanos % std::nano::den};
    return sem_timedwait(&posted_, &deadline) == 0;
  }

  /// Takes the calling thread out of the pool, unless that would leave fewer threads than there is work.
  bool retire() {
    const std::lock_guard lock(threads_mutex_);
    if (threads_.size() <= unfinished_) return false;
    const auto self = std::ranges::find(threads_, std::this_thread::get_id(), &std::thread::get_id);
    if (retired_.joinable()) retired_.join();
    retired_ = std::move(*self);
    threads_.erase(self);
    return true;
  }

  /// Until it retires, or is handed an empty function.
  void serve() {
    while (true) {
      while (!await_work()) {
        if (retire()) return;
      }
      std::function<void()> work;
      while (!queue_.try_dequeue(work)) std::this_thread::yield();
      if (!work) return;
      work();
      work = nullptr;
      if (--unfinished_ == 0) unfinished_.notify_all();
    }
  }

  std::size_t max_threads_;
  std::chrono::nanoseconds idle_limit_;
  moodycamel::ConcurrentQueue<std::function<void()>> queue_;
  sem_t posted_{};
  std::atomic<std::size_t> unfinished_{0};
  std::mutex threads_mutex_;
  std::vector<std::thread> threads_;
  std::thread retired_;  ///< A thread cannot join itself, so the next to retire does.
};

}  // namespace

std::unique_ptr<Executor> make_thread_pool(int max_threads, std::chrono::nanoseconds idle_limit) {
  return std::make_unique<ThreadPool>(max_threads, idle_limit);
}

}  // namespace weir
