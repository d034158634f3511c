#include <algorithm>

#include <fmt/core.h>

#include <weir/operators/typed/typed_operator.hpp>

namespace weir::detail {

void TypedOperator::open() {
  runtime_.emplace(context(), keys_);
  start();
  runtime_->end_declarations();
  request_wake_up();
}

template <class Step>
Work TypedOperator::in_steps(Pause pause, Step step) {
  for (;;) {
    expire_state();
    const bool more = step();
    keys_.deselect();
    context().emit(take_output());
    for (const SideOutput& side : side_outputs_) context().emit_side(side.name, side.buffer->take());
    if (!more) break;
    co_await pause;
  }
  request_wake_up();
}

Work TypedOperator::process(int input, BatchPtr batch) {
  const std::size_t rows = batch->size();
  return in_steps(Pause::output, [this, input, rows, batch = std::move(batch), row = std::size_t{0}]() mutable {
    row = process_rows(input, batch, row);
    return row < rows;
  });
}

Work TypedOperator::on_watermark(Timestamp watermark) {
  // All is emitted before the last watermark goes on, or it would be late downstream.
  if (watermark == max_timestamp) return advance_to_end(firing_pause());
  return in_steps(firing_pause(), [this, watermark] { return advance(TimeDomain::event_time, watermark); });
}

Work TypedOperator::advance_to_end(Pause pause) {
  Work firing = in_steps(pause, [this] { return advance(TimeDomain::event_time, max_timestamp); });
  co_await std::move(firing);
  Work draining = in_steps(Pause::output, [this] { return drain(); });
  co_await std::move(draining);
}

Work TypedOperator::on_timer(Timestamp now) {
  return in_steps(Pause::output, [this, now] { return advance(TimeDomain::processing_time, now); });
}

// Records may still have come after the last watermark.
Work TypedOperator::finish() { return advance_to_end(Pause::output); }

void TypedOperator::expire_state() {
  if (keys_.has_expiring_tables()) keys_.expire(context().now());
}

void TypedOperator::request_wake_up() {
  Timestamp time = next_wake_up();
  if (keys_.has_expiring_tables()) {
    // Each step expires state first, so this only frees the memory of an idle subtask, and need not be prompt.
    constexpr std::int64_t slack_millis = 1000;
    time = std::min(time, saturating_add(keys_.expire(context().now()), slack_millis));
  }
  if (time != max_timestamp) context().wake_at(time);
}

OutputBuffer* TypedOperator::find_side_output(const std::string& name, const std::type_info& type) const {
  for (const SideOutput& side : side_outputs_) {
    if (side.name != name) continue;
    OutputBuffer& buffer = *side.buffer;
    if (typeid(buffer) != type) refuse_record_type();
    return &buffer;
  }
  return nullptr;
}

OutputBuffer* TypedOperator::add_side_output(const std::string& name, std::unique_ptr<OutputBuffer> buffer) {
  if (name.empty()) throw ConfigError("an OutputTag needs a name");
  return side_outputs_.emplace_back(SideOutput{name, std::move(buffer)}).buffer.get();
}

void TypedOperator::count_late() {
  if (late_records_ == nullptr) late_records_ = &context().counter(late_records_counter);
  ++*late_records_;
}

TimeRange TypedOperator::require_timestamps(const TimedBatch& batch, const char* what) {
  const TimeRange range = range_of(batch.timestamps);
  if (batch.timestamps.empty() || range.least == min_timestamp) {
    throw ConfigError(
        fmt::format("{} got a record without a timestamp. Give the stream a WatermarkStrategy with a "
                    "timestamp assigner, through assign_timestamps_and_watermarks.",
                    what));
  }
  return range;
}

void refuse_record_type() {
  throw ConfigError("two OutputTags of one operator have the same name and different types. Use one tag for both.");
}

}  // namespace weir::detail
