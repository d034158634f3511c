#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/operators/typed/collector.hpp>
#include <weir/operators/typed/runtime_context.hpp>
#include <weir/operators/typed/time_range.hpp>
#include <weir/operators/typed/time_window.hpp>

namespace weir::detail {

/// What the operators around users' functions share. They work in steps of about one batch of output, and this class
/// sends that on and pauses between them, so that no template needs a coroutine.
class TypedOperator : public Operator {
 public:
  void open() final;
  Work process(int input, BatchPtr batch) final;
  Work on_watermark(Timestamp watermark) final;
  Work on_timer(Timestamp now) final;
  Work finish() final;

  // For the contexts that functions are given.
  [[nodiscard]] RuntimeContext& runtime() { return *runtime_; }
  [[nodiscard]] KeyScope& keys() { return keys_; }
  [[nodiscard]] Timestamp watermark() const { return context().watermark(); }
  /// Of the record, timer or window at hand.
  [[nodiscard]] Timestamp timestamp() const { return timestamp_; }

  template <class T>
  void output(const std::string& side_output, T record) {
    OutputBuffer* found = find_side_output(side_output, typeid(RecordBuffer<T>));
    if (found == nullptr) found = add_side_output(side_output, std::make_unique<RecordBuffer<T>>());
    auto& buffer = static_cast<RecordBuffer<T>&>(*found);
    buffer.pending.records.push_back(std::move(record));
    if (timestamp_ != min_timestamp || !buffer.pending.timestamps.empty()) {
      buffer.pending.timestamps.resize(buffer.size() - 1, min_timestamp);
      buffer.stamp(timestamp_);
    }
  }

 protected:
  /// Declares state and opens the functions.
  virtual void start() = 0;
  /// Handles some of the rows from `row` on, and returns the first that is left. It may take the batch if none is.
  virtual std::size_t process_rows(int input, BatchPtr& batch, std::size_t row) = 0;
  /// Handles some of what is due at that time. True if more may be.
  virtual bool advance(TimeDomain /*domain*/, Timestamp /*now*/) { return false; }
  /// Emits some of what must not be lost now that the input has ended. True if there is more.
  virtual bool drain() { return false; }
  /// The processing time at which to advance next.
  [[nodiscard]] virtual Timestamp next_wake_up() const { return max_timestamp; }
  /// How to pause between steps in event time.
  [[nodiscard]] virtual Pause firing_pause() const { return Pause::safe_point; }
  [[nodiscard]] virtual BatchPtr take_output() { return nullptr; }

  /// How many rows a step should emit.
  [[nodiscard]] std::size_t step_rows() const { return context().batch_rows(); }
  /// How many timers a step may look at, however little they emit.
  static constexpr std::size_t step_timers = 4096;

  void set_timestamp(Timestamp time) { timestamp_ = time; }

  /// A record that came too late goes to the side output, or if that has no name, is counted and dropped.
  template <class T>
  void reject_late(const std::string& side_output, T& record, Timestamp time) {
    if (side_output.empty()) return count_late();
    set_timestamp(time);
    output<T>(side_output, std::move(record));
  }

  /// Throws ConfigError unless every row has a timestamp. `what` needs them.
  static TimeRange require_timestamps(const TimedBatch& batch, const char* what);

 private:
  struct SideOutput {
    std::string name;
    std::unique_ptr<OutputBuffer> buffer;
  };

  [[nodiscard]] OutputBuffer* find_side_output(const std::string& name, const std::type_info& type) const;
  OutputBuffer* add_side_output(const std::string& name, std::unique_ptr<OutputBuffer> buffer);
  void count_late();
  template <class Step>
  Work in_steps(Pause pause, Step step);
  Work advance_to_end(Pause pause);
  void expire_state();
  void request_wake_up();

  Timestamp timestamp_ = min_timestamp;
  KeyScope keys_;
  std::optional<RuntimeContext> runtime_;
  std::vector<SideOutput> side_outputs_;
  std::int64_t* late_records_ = nullptr;
};

/// Each subtask builds its operator from copies of the arguments.
template <class Op, class... Arguments>
[[nodiscard]] OperatorFactory factory_of(Arguments... arguments) {
  return [arguments...]() -> std::unique_ptr<Operator> { return std::make_unique<Op>(arguments...); };
}

}  // namespace weir::detail
