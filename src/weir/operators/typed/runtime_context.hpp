#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weir/checkpoint/operator_state.hpp>
#include <weir/operators/operator.hpp>
#include <weir/operators/typed/state.hpp>
#include <weir/operators/typed/window_folds.hpp>

namespace weir {

/// Where a function or a source is running. It lasts until that is closed.
class SubtaskContext {
 public:
  explicit SubtaskContext(OperatorContext& context) : context_(context) {}
  SubtaskContext(const SubtaskContext&) = delete;
  SubtaskContext& operator=(const SubtaskContext&) = delete;

  /// Its index, parallelism, attempt and so on.
  [[nodiscard]] const SubtaskInfo& subtask() const { return context_.subtask(); }
  [[nodiscard]] const JobContext& job() const { return context_.job(); }
  [[nodiscard]] Clock& clock() const { return *job().services.clock; }

  /// A count that is checkpointed, summed over subtasks and given in the job's result. The reference lasts.
  [[nodiscard]] std::int64_t& counter(std::string_view name) const { return context_.counter(name); }

  /// The path of a file registered with Environment::register_cached_file.
  [[nodiscard]] const std::string& cached_file(const std::string& name) const;
  [[nodiscard]] std::string read_cached_file(const std::string& name) const;

 protected:
  OperatorContext& context_;
};

/// What a function is given in `open`, the one place where it may declare state. The name finds the state again
/// after a restore.
class RuntimeContext final : public SubtaskContext {
 public:
  RuntimeContext(OperatorContext& context, detail::KeyScope& keys) : SubtaskContext(context), keys_(keys) {}

  template <Serializable T>
  [[nodiscard]] ValueState<T> value_state(const std::string& name, TimeToLive ttl = {}) {
    return ValueState<T>(cell<T>(name, Serde<T>::layout(), ttl));
  }
  template <Serializable T>
  [[nodiscard]] ListState<T> list_state(const std::string& name, TimeToLive ttl = {}) {
    return ListState<T>(cell<detail::StoredList<T>>(name, "list of " + Serde<T>::layout(), ttl));
  }
  template <Serializable K, Serializable V>
  [[nodiscard]] MapState<K, V> map_state(const std::string& name, TimeToLive ttl = {}) {
    const std::string layout = "map of " + Serde<K>::layout() + " to " + Serde<V>::layout();
    return MapState<K, V>(cell<detail::StoredMap<K, V>>(name, layout, ttl));
  }
  template <Serializable T, Combiner<T, T> F>
  [[nodiscard]] ReducingState<T> reducing_state(const std::string& name, F reduce, TimeToLive ttl = {}) {
    return {cell<T>(name, Serde<T>::layout(), ttl), detail::ReduceFold<T, F>{std::move(reduce)}};
  }
  template <class In, AggregateFunctionOf<In> F, class Fold = detail::AggregateFold<In, F>>
  [[nodiscard]] auto aggregating_state(const std::string& name, F aggregate, TimeToLive ttl = {}) {
    using Accumulator = typename Fold::Accumulator;
    return AggregatingState<In, Accumulator, detail::FoldResult<Fold>>(
        cell<Accumulator>(name, Serde<Accumulator>::layout(), ttl), Fold{std::move(aggregate)});
  }

  /// A list that belongs to the subtask, and is checkpointed as it stands. A new parallelism deals its items out.
  template <Serializable T>
  [[nodiscard]] std::vector<T>& operator_state(const std::string& name) {
    return state(name).list<T>(name, Redistribution::split);
  }
  /// The same, but a restore gives each subtask the items of all.
  template <Serializable T>
  [[nodiscard]] std::vector<T>& union_state(const std::string& name) {
    return state(name).list<T>(name, Redistribution::union_all);
  }
  template <Serializable K, Serializable V>
  [[nodiscard]] BroadcastState<K, V> broadcast_state(const std::string& name) {
    return {state(name).container<KeyMap<K, V>>(name, Redistribution::broadcast), in_broadcast_input_};
  }

  // For the operator.
  void end_declarations() { opened_ = true; }
  void set_in_broadcast_input(bool inside) { in_broadcast_input_ = inside; }

 private:
  [[nodiscard]] OperatorState& state(const std::string& name) const;
  static void check_time_to_live(const std::string& name, TimeToLive ttl);

  template <class V>
  detail::StateCell<V> cell(const std::string& name, const std::string& layout, TimeToLive ttl) {
    check_time_to_live(name, ttl);
    detail::ErasedKeyCodec<V> codec{{}, keys_.key_layout(name) + " -> " + layout};
    auto& table = state(name).keyed<std::string, V>(name, {.time_to_live = ttl.duration}, std::move(codec));
    keys_.add_table(table, ttl.duration.count() > 0);
    return {keys_, table, ttl};
  }

  detail::KeyScope& keys_;
  bool opened_ = false;
  bool in_broadcast_input_ = false;
};

namespace detail {

template <class F>
concept Opens = requires(F& function, RuntimeContext& context) { function.open(context); };

/// A hook with the wrong signature would otherwise be passed over in silence.
template <class F, class Context>
void open_function(F& function, Context& context) {
  if constexpr (requires { function.open(context); }) {
    function.open(context);
  } else {
    static_assert(
        !requires { &F::open; },
        "a function's open hook is void open(weir::RuntimeContext&); a source's takes weir::SubtaskContext&");
  }
}

template <class F>
void close_function(F& function) {
  if constexpr (requires { function.close(); }) {
    function.close();
  } else {
    static_assert(
        !requires { &F::close; }, "a close hook is void close()");
  }
}

}  // namespace detail
}  // namespace weir
