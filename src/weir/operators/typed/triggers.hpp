#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <utility>

#include <weir/core/errors.hpp>
#include <weir/core/serde.hpp>
#include <weir/operators/typed/time_window.hpp>

namespace weir {

enum class TriggerResult : std::uint8_t { wait = 0, fire = 1, purge = 2, fire_and_purge = 3 };

[[nodiscard]] constexpr bool fires(TriggerResult result) {
  return result == TriggerResult::fire || result == TriggerResult::fire_and_purge;
}
[[nodiscard]] constexpr bool purges(TriggerResult result) {
  return result == TriggerResult::purge || result == TriggerResult::fire_and_purge;
}

/// A time in each domain. `min_timestamp` stands for none.
using DomainTimes = std::array<Timestamp, 2>;
inline constexpr DomainTimes no_times{min_timestamp, min_timestamp};

/// The earlier of two times, either of which may be none.
[[nodiscard]] constexpr Timestamp earliest_set(Timestamp a, Timestamp b) {
  return a == min_timestamp || b == min_timestamp ? std::max(a, b) : std::min(a, b);
}

/// What a trigger sees of one key's window. The window has one timer in each domain.
class TriggerContext {
 public:
  TriggerContext(TimeWindow window, bool ended, const DomainTimes& clocks, DomainTimes& timers)
      : window_(window), ended_(ended), clocks_(clocks), timers_(timers) {}

  [[nodiscard]] TimeWindow window() const { return window_; }
  /// Whether the window's own clock has passed its end, so that a record for it is late.
  [[nodiscard]] bool window_has_ended() const { return ended_; }
  /// The watermark, or the processing time.
  [[nodiscard]] Timestamp now(TimeDomain domain) const { return clocks_[index_of(domain)]; }

  [[nodiscard]] bool has_timer(TimeDomain domain) const { return timers_[index_of(domain)] != min_timestamp; }
  /// Replaces the domain's timer. A timer goes when it fires, or with its window.
  void set_timer(TimeDomain domain, Timestamp time) { timers_[index_of(domain)] = std::max(time, min_timestamp + 1); }
  void delete_timer(TimeDomain domain) { timers_[index_of(domain)] = min_timestamp; }

 private:
  TimeWindow window_;
  bool ended_;
  const DomainTimes& clocks_;
  DomainTimes& timers_;
};

/// Decides when a window fires. Each key's window has its own copy, which is checkpointed, so a trigger is a plain
/// struct whose fields are its settings and its state. Besides `on_element` it may have:
///
///     TriggerResult on_window_end(TriggerContext&);
///     TriggerResult on_timer(TimeDomain, Timestamp, TriggerContext&);
///     void merge(const Trigger& other);  // Sessions need it, unless it has no fields. The earlier timer is kept.
template <class W, class T>
concept Trigger = Serializable<W> && requires(W& trigger, const T& record, TriggerContext& context) {
  { trigger.on_element(record, Timestamp{}, context) } -> std::same_as<TriggerResult>;
};

template <class W>
concept MergeableTrigger = std::is_empty_v<W> || requires(W& trigger) { trigger.merge(std::as_const(trigger)); };

namespace detail {

template <class W>
TriggerResult trigger_on_window_end(W& trigger, TriggerContext& context) {
  if constexpr (requires { trigger.on_window_end(context); }) return trigger.on_window_end(context);
  return TriggerResult::wait;
}

template <class W>
TriggerResult trigger_on_timer(W& trigger, TimeDomain domain, Timestamp time, TriggerContext& context) {
  if constexpr (requires { trigger.on_timer(domain, time, context); }) return trigger.on_timer(domain, time, context);
  return TriggerResult::wait;
}

template <MergeableTrigger W>
void merge_triggers(W& into, const W& other) {
  if constexpr (!std::is_empty_v<W>) into.merge(other);
}

}  // namespace detail

/// Fires when the window ends, and again for each late record that it takes. The default for time windows: Flink's
/// EventTimeTrigger or ProcessingTimeTrigger, by the windows' domain.
struct WindowEndTrigger {
  TriggerResult on_element(const auto& /*record*/, Timestamp /*time*/, TriggerContext& context) const {
    return context.window_has_ended() ? TriggerResult::fire : TriggerResult::wait;
  }
  TriggerResult on_window_end(TriggerContext& /*context*/) const { return TriggerResult::fire; }
};

/// The default for global windows.
struct NeverTrigger {
  TriggerResult on_element(const auto& /*record*/, Timestamp /*time*/, TriggerContext& /*context*/) const {
    return TriggerResult::wait;
  }
};

/// Fires at every `count`-th record, and never by time.
struct CountTrigger {
  std::int64_t count = 1;
  std::int64_t seen = 0;

  [[nodiscard]] static CountTrigger of(std::int64_t count) {
    if (count < 1) throw ConfigError("a count trigger or count window needs a count of at least 1");
    return {count};
  }
  TriggerResult on_element(const auto& /*record*/, Timestamp /*time*/, TriggerContext& /*context*/) {
    if (++seen < count) return TriggerResult::wait;
    seen = 0;
    return TriggerResult::fire;
  }
  void merge(const CountTrigger& other) { seen += other.seen; }
};

/// Fires early at each multiple of `interval`, and as WindowEndTrigger does.
template <TimeDomain Domain>
struct ContinuousTrigger {
  std::int64_t interval = 1;

  [[nodiscard]] static ContinuousTrigger of(Duration interval) {
    if (interval.count() < 1) throw ConfigError("a continuous trigger needs an interval of at least 1 ms");
    return {interval.count()};
  }
  TriggerResult on_element(const auto& /*record*/, Timestamp time, TriggerContext& context) const {
    if (context.window_has_ended()) return TriggerResult::fire;
    if (!context.has_timer(Domain)) set_next(Domain == TimeDomain::event_time ? time : context.now(Domain), context);
    return TriggerResult::wait;
  }
  TriggerResult on_timer(TimeDomain /*domain*/, Timestamp time, TriggerContext& context) const {
    // A global window would otherwise tick through all the time between its last record and the end of time.
    if (!context.window().is_global() || context.now(Domain) != max_timestamp) set_next(time, context);
    return TriggerResult::fire;
  }
  TriggerResult on_window_end(TriggerContext& context) const {
    context.delete_timer(Domain);
    return TriggerResult::fire;
  }
  void merge(const ContinuousTrigger& /*other*/) const {}

 private:
  void set_next(Timestamp after, TriggerContext& context) const {
    context.set_timer(Domain, saturating_add(after, interval - floor_mod(after, interval)));
  }
};

using ContinuousEventTimeTrigger = ContinuousTrigger<TimeDomain::event_time>;
using ContinuousProcessingTimeTrigger = ContinuousTrigger<TimeDomain::processing_time>;

/// Empties the window each time that `inner` fires it.
template <class Inner>
struct Purging {
  Inner inner;

  TriggerResult on_element(const auto& record, Timestamp time, TriggerContext& context) {
    return purging(inner.on_element(record, time, context));
  }
  TriggerResult on_window_end(TriggerContext& context) {
    return purging(detail::trigger_on_window_end(inner, context));
  }
  TriggerResult on_timer(TimeDomain domain, Timestamp time, TriggerContext& context) {
    return purging(detail::trigger_on_timer(inner, domain, time, context));
  }
  void merge(const Purging& other)
    requires MergeableTrigger<Inner>
  {
    detail::merge_triggers(inner, other.inner);
  }

 private:
  static TriggerResult purging(TriggerResult result) { return fires(result) ? TriggerResult::fire_and_purge : result; }
};

struct PurgingTrigger {
  template <class Inner>
  [[nodiscard]] static Purging<Inner> of(Inner inner) {
    return {std::move(inner)};
  }
};

}  // namespace weir
