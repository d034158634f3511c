#include <weir/checkpoint/operator_state.hpp>
#include <weir/operators/typed/key_scope.hpp>
#include <weir/operators/typed/timer_queue.hpp>
#include <weir/operators/typed/timer_service.hpp>

namespace weir::detail {
namespace {

struct TimerProbe {
  std::string_view key;
  Timestamp time = 0;

  [[nodiscard]] std::uint64_t hash() const { return hash_words(hash_bytes(key), static_cast<std::uint64_t>(time)); }
};

struct TimerCodec : DefaultCodec<TimerService::Due, NoValue> {
  using Due = TimerService::Due;
  std::string key_layout;

  [[nodiscard]] std::uint64_t hash(const Due& timer) const { return TimerProbe{timer.key, timer.time}.hash(); }
  [[nodiscard]] bool equal(const Due& timer, const auto& probe) const {
    return timer.time == probe.time && bytes_equal(timer.key, probe.key);
  }
  [[nodiscard]] std::int32_t hash_code(const Due& timer) const { return ErasedKey::hash_code(timer.key); }
  [[nodiscard]] std::string layout() const { return key_layout + " -> timers"; }
};

}  // namespace

/// The table is the truth. The queue may also hold timers that were removed, which are recognised when they are due.
struct TimerService::Timers {
  struct Queued {
    Timestamp time;
    EntryId id;
  };

  void enqueue(EntryId id) {
    queue->push({table.key(id).time, id});
    ++queued;
  }

  void rebuild_queue() {
    queue.emplace();
    queued = 0;
    table.for_each([this](EntryId id) { enqueue(id); });
  }

  KeyedTable<Due, NoValue, TimerCodec>& table;
  std::optional<TimerQueue<Queued>> queue;
  std::size_t queued = 0;
};

TimerService::TimerService(OperatorState& state, TimeDomain domain, const std::string& key_layout)
    : timers_(new Timers{
          state.keyed<Due, NoValue>(domain == TimeDomain::event_time ? "event-time timers" : "processing-time timers",
                                    {}, TimerCodec{{}, key_layout})}) {
  timers_->rebuild_queue();
}

TimerService::~TimerService() = default;

void TimerService::add(std::string_view key, Timestamp time) {
  const TimerProbe probe{key, time};
  const std::uint64_t hash = probe.hash();
  if (timers_->table.find(probe, hash) != no_entry) return;
  timers_->enqueue(timers_->table.insert(Due{std::string(key), time}, hash));
}

void TimerService::remove(std::string_view key, Timestamp time) {
  const TimerProbe probe{key, time};
  const EntryId id = timers_->table.find(probe, probe.hash());
  if (id == no_entry) return;
  timers_->table.erase(id);
  // A distant time-out that each record postpones would otherwise fill the queue.
  if (timers_->queued > 4 * std::size_t{timers_->table.id_limit()} + 1024) timers_->rebuild_queue();
}

std::optional<TimerService::Due> TimerService::pop_due(Timestamp now) {
  auto& table = timers_->table;
  const auto was_removed = [&](const Timers::Queued& timer) {
    return !table.is_live(timer.id) || table.key(timer.id).time != timer.time;
  };
  const auto drop_removed = [&](std::vector<Timers::Queued>& bucket) {
    timers_->queued -= std::erase_if(bucket, was_removed);
  };
  while (const auto timer = timers_->queue->pop_due(now, drop_removed)) {
    --timers_->queued;
    if (was_removed(*timer)) continue;
    Due due = table.key(timer->id);
    table.erase(timer->id);
    return due;
  }
  return std::nullopt;
}

Timestamp TimerService::next_wake_up() const { return timers_->queue->next_wake_up(); }

}  // namespace weir::detail
