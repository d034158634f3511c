#pragma once

#include <array>
#include <optional>
#include <type_traits>
#include <utility>

#include <weir/operators/typed/collector.hpp>
#include <weir/operators/typed/timer_service.hpp>
#include <weir/operators/typed/typed_operator.hpp>

namespace weir {

/// What a process function is given with each record. What it emits carries that record's timestamp.
template <class Out>
class ProcessContext : public Collector<Out> {
 public:
  ProcessContext(RecordBatch<Out>& pending, detail::TypedOperator& owner) : Collector<Out>(pending), owner_(owner) {}

  /// Of the record, the event-time timer or the window at hand; min_timestamp if it has none.
  [[nodiscard]] Timestamp timestamp() const { return owner_.timestamp(); }
  [[nodiscard]] Timestamp watermark() const { return owner_.watermark(); }
  [[nodiscard]] Timestamp processing_time() const { return runtime().clock().now(); }
  [[nodiscard]] const SubtaskContext& runtime() const { return owner_.runtime(); }

  template <class T>
  void output(const OutputTag<T>& tag, std::type_identity_t<T> record) {
    owner_.output<T>(tag.name, std::move(record));
  }

 protected:
  detail::TypedOperator& owner_;
};

namespace detail {

/// By domain. Empty for a function without `on_timer`.
using TimerServices = std::array<std::optional<TimerService>, 2>;

[[noreturn]] void refuse_timer();

}  // namespace detail

/// The same on a keyed stream. A key has at most one timer for each time, which calls the function's
/// `void on_timer(Timestamp, KeyedContext<K, Out>&)`.
template <class K, class Out>
class KeyedContext final : public ProcessContext<Out> {
 public:
  KeyedContext(const ProcessContext<Out>& base, const K& key, detail::TimerServices& timers,
               TimeDomain domain = TimeDomain::event_time)
      : ProcessContext<Out>(base), key_(key), timers_(timers), domain_(domain) {}

  [[nodiscard]] const K& key() const { return key_; }
  /// In on_timer, which kind of timer it is.
  [[nodiscard]] TimeDomain time_domain() const { return domain_; }

  void register_event_time_timer(Timestamp time) { timers(TimeDomain::event_time).add(key_bytes(), time); }
  void delete_event_time_timer(Timestamp time) { timers(TimeDomain::event_time).remove(key_bytes(), time); }
  void register_processing_time_timer(Timestamp time) { timers(TimeDomain::processing_time).add(key_bytes(), time); }
  void delete_processing_time_timer(Timestamp time) { timers(TimeDomain::processing_time).remove(key_bytes(), time); }

 private:
  [[nodiscard]] detail::TimerService& timers(TimeDomain domain) const {
    if (!timers_[index_of(domain)]) detail::refuse_timer();
    return *timers_[index_of(domain)];
  }
  [[nodiscard]] std::string_view key_bytes() const { return this->owner_.keys().current().bytes; }

  const K& key_;
  detail::TimerServices& timers_;
  TimeDomain domain_;
};

/// What a window function is given with each firing.
template <class K, class Out>
class WindowContext final : public ProcessContext<Out> {
 public:
  WindowContext(const ProcessContext<Out>& base, const K& key, TimeWindow window)
      : ProcessContext<Out>(base), key_(key), window_(window) {}

  [[nodiscard]] const K& key() const { return key_; }
  [[nodiscard]] TimeWindow window() const { return window_; }

 private:
  const K& key_;
  TimeWindow window_;
};

}  // namespace weir
