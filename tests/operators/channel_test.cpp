#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <doctest/doctest.h>

#include <weir/operators/blocking_result.hpp>

#include "tests/operators/numbers.hpp"

namespace weir::testing {
namespace {

/// A channel whose far side makes its move, and then rings, at two chosen moments. The moments are numbered before and
/// after each look that the near side takes, so they cover every order of the two sides' steps.
class InterleavedChannel final : public Channel {
 public:
  InterleavedChannel(int move_at, int ring_at) : move_at_(move_at), ring_at_(ring_at) {}

  [[nodiscard]] ResultType type() const override { return ResultType::pipelined_bounded; }
  bool try_push(Element& /*element*/) override { return noticed = look(); }
  std::unique_ptr<ChannelReader> open_reader() override { return std::make_unique<Reader>(*this); }
  void let_far_side_finish() {
    while (moment_ <= ring_at_) tick();
  }

  bool noticed = false;

 private:
  struct Reader final : ChannelReader {
    explicit Reader(InterleavedChannel& channel) : channel(channel) {}
    std::optional<Element::Kind> peek() override {
      return channel.look() && !channel.noticed ? std::optional(Element::Kind::idle) : std::nullopt;
    }
    Element pop() override {
      channel.noticed = true;
      return {.kind = Element::Kind::idle};
    }
    InterleavedChannel& channel;
  };

  bool look() {
    tick();
    const bool moved = moment_ > move_at_;
    tick();
    return moved;
  }
  void tick() {
    if (moment_++ != ring_at_) return;
    consumer_bell.ring();
    producer_bell.ring();
  }

  int move_at_;
  int ring_at_;
  int moment_ = 0;
};

TEST_CASE("in every order of steps, a task that parks has seen its peer's move or is woken") {
  for (const bool consumer : {true, false}) {
    for (int move_at = 0; move_at < 16; ++move_at) {
      for (int ring_at = move_at; ring_at < 16; ++ring_at) {
        ManualWorld world;
        const auto channel = std::make_shared<InterleavedChannel>(move_at, ring_at);
        bool woken = false;
        Task task(consumer ? task_of(world.services(), {Tap::logic({})}, {{channel}}, {})
                           : task_of(world.services(), {{.source = std::make_shared<NumberSource>(false)}}, {},
                                     {{.channels = {channel}}}),
                  [&] { woken = true; });
        task.assign_splits(0, {NumberSource::split(0, 1)}, true);
        do {
          woken = false;
        } while (task.run().next == Slice::Next::run_again);
        channel->let_far_side_finish();
        INFO("consumer ", consumer, ", move at ", move_at, ", ring at ", ring_at);
        CHECK((channel->noticed || woken));
      }
    }
  }
}

/// Runs a task to its end, sleeping whenever it parks, so that a lost wake-up would hang.
void run_on_this_thread(const TaskSpec& spec, const std::vector<SplitState>& splits) {
  struct Bell {
    std::mutex mutex;
    std::condition_variable changed;
    bool rung = false;
  };
  const auto bell = std::make_shared<Bell>();
  Task task(spec, [bell] {
    const std::lock_guard lock(bell->mutex);
    bell->rung = true;
    bell->changed.notify_one();
  });
  task.assign_splits(0, splits, true);
  for (auto next = task.run().next; next != Slice::Next::ended; next = task.run().next) {
    std::unique_lock lock(bell->mutex);
    bell->changed.wait(lock, [&] { return std::exchange(bell->rung, false) || next == Slice::Next::run_again; });
  }
}

TEST_CASE("two producers and two consumers on their own threads lose and reorder nothing") {
  constexpr std::int64_t each = 100'000;
  const Services services{.clock = &system_clock()};
  const Router by_value = [](const Batch& batch, int /*consumers*/, std::span<std::int32_t> codes) {
    std::ranges::copy(numbers_in(batch), codes.begin());
  };
  std::array<std::shared_ptr<Channel>, 4> channels;
  for (auto& channel : channels) channel = make_pipelined_channel(ResultType::pipelined_bounded);
  std::array<std::vector<std::int64_t>, 2> received;
  {
    std::vector<std::jthread> threads;
    for (std::int64_t i = 0; i < 2; ++i) {
      const TaskOutput output{{ShipStrategy::hash, by_value}, 128, {channels[2 * i], channels[2 * i + 1]}};
      threads.emplace_back(run_on_this_thread,
                           task_of(services, {{.source = std::make_shared<NumberSource>()}}, {}, {output}),
                           std::vector{NumberSource::split(i * each, (i + 1) * each)});
      const auto keep = [&, i](const Batch& batch) {
        std::ranges::copy(numbers_in(batch), std::back_inserter(received[i]));
      };
      threads.emplace_back(run_on_this_thread,
                           task_of(services, {Tap::logic(keep)}, {{channels[i]}, {channels[2 + i]}}, {}),
                           std::vector<SplitState>{});
    }
  }
  std::array<std::vector<std::int64_t>, 2> expected;
  for (std::int32_t n = 0; n < 2 * each; ++n) expected[subtask_of_key_group(key_group_of(n, 128), 2, 128)].push_back(n);
  for (auto& values : received) std::ranges::stable_sort(values, {}, [](std::int64_t n) { return n / each; });
  CHECK((received == expected));
}

TEST_CASE("a blocking result spills beyond its memory, can be read twice, and leaves nothing behind") {
  MemoryFileSystem files;
  int writes = 0;
  files.before_change = [&](std::string_view operation, const std::string& /*path*/) {
    writes += operation == "write" ? 1 : 0;
  };
  const auto memory = std::make_shared<ResultMemory>(50);
  auto channels = make_blocking_result(1, memory, files, "/spill/result");
  for (std::int64_t n = 0; n < 10; ++n) push(*channels[0], {.kind = Element::Kind::batch, .batch = numbers({n, n})});
  CHECK(writes == 8);
  for (int pass = 0; pass < 2; ++pass) {
    const auto reader = channels[0]->open_reader();
    for (std::int64_t n = 0; n < 10; ++n) CHECK(numbers_in(*reader->pop().batch) == std::vector{n, n});
    CHECK_FALSE(reader->peek().has_value());
  }
  channels.clear();
  CHECK(memory->free == 50);
  CHECK(files.files().empty());
}

}  // namespace
}  // namespace weir::testing
