#include <thread>

#include <weir/core/time.hpp>

namespace weir {
namespace {

class SystemClock final : public Clock {
 public:
  Timestamp now() override {
    return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
  }
  Nanos elapsed() override { return std::chrono::steady_clock::now().time_since_epoch(); }
  void sleep_for(Nanos duration) override { std::this_thread::sleep_for(duration); }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace weir
