#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include <semaphore.h>

#include <weir/actors/cluster.hpp>

namespace weir {
struct InterruptibleJob {
  JobClient job;
  std::atomic<bool> interrupted = false;
};

namespace {

/// Owns the process's signal handlers while any job is watched. A handler may do almost nothing, so it wakes a thread.
class SignalWatcher {
 public:
  static void add(InterruptibleJob& job) {
    const std::scoped_lock lifetime(lifetime_mutex);
    if (!instance) instance = std::make_unique<SignalWatcher>();
    const std::scoped_lock lock(instance->mutex_);
    instance->jobs_.insert(&job);
  }

  static void remove(InterruptibleJob& job) {
    const std::scoped_lock lifetime(lifetime_mutex);
    if (instance->forget(job)) instance.reset();
  }

  SignalWatcher() {
    sem_init(&signalled, 0, 0);
    thread_ = std::thread([this] { watch(); });
    for (int signal : {SIGINT, SIGTERM}) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_DFL) continue;
      action.sa_handler = [](int) { sem_post(&signalled); };
      action.sa_flags = SA_RESTART | SA_RESETHAND;
      sigaction(signal, &action, nullptr);
      taken_.insert(signal);
    }
  }

  ~SignalWatcher() {
    for (int signal : taken_) std::signal(signal, SIG_DFL);
    closing_ = true;
    sem_post(&signalled);
    thread_.join();
  }

 private:
  /// True if no job is left.
  bool forget(InterruptibleJob& job) {
    const std::scoped_lock lock(mutex_);
    jobs_.erase(&job);
    return jobs_.empty();
  }

  void watch() {
    while (!closing_) {
      if (sem_wait(&signalled) != 0) continue;
      const std::scoped_lock lock(mutex_);
      for (InterruptibleJob* watched : jobs_) {
        watched->interrupted = true;
        watched->job.cancel();
      }
    }
  }

  static std::mutex lifetime_mutex;
  static std::unique_ptr<SignalWatcher> instance;
  static sem_t signalled;

  std::mutex mutex_;
  std::set<InterruptibleJob*> jobs_;
  std::set<int> taken_;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

std::mutex SignalWatcher::lifetime_mutex;
std::unique_ptr<SignalWatcher> SignalWatcher::instance;
sem_t SignalWatcher::signalled;

}  // namespace

struct CancelOnInterrupt::Watch {
  explicit Watch(JobClient job) : watched{std::move(job)} {}
  InterruptibleJob watched;
};

CancelOnInterrupt::CancelOnInterrupt(JobClient job) : watch_(std::make_unique<Watch>(std::move(job))) {
  SignalWatcher::add(watch_->watched);
}

CancelOnInterrupt::~CancelOnInterrupt() { SignalWatcher::remove(watch_->watched); }

bool CancelOnInterrupt::interrupted() const { return watch_->watched.interrupted; }

}  // namespace weir
