#include <algorithm>

#include <weir/checkpoint/operator_state.hpp>
#include <weir/operators/watermark_tracker.hpp>

namespace weir {
namespace {

class WatermarkAssigner final : public Operator {
 public:
  explicit WatermarkAssigner(WatermarkSpec spec) : spec_(std::move(spec)) {}

  void open() override {
    stored_ = &context().state().list<WatermarkTracker::State>("watermarks", Redistribution::union_all);
    tracker_.emplace(spec_, context(), restored_state(), [this] { publish(); });
    publish();
    context().wake_at(WatermarkTracker::next_tick(context()));
  }

  Work process(int /*input*/, BatchPtr batch) override {
    for (std::size_t begin = 0, size = batch->size(); begin < size;) {
      const std::size_t end = std::min(size, begin + tracker_->rows_until_periodic());
      tracker_->emit(end - begin == size ? std::exchange(batch, nullptr) : batch->extract(begin, end));
      begin = end;
    }
    return {};
  }

  [[nodiscard]] Timestamp output_watermark(Timestamp /*input*/) const override { return min_timestamp; }

  Work on_timer(Timestamp now) override {
    tracker_->emit_periodic();
    tracker_->check_idleness(now);
    context().wake_at(WatermarkTracker::next_tick(context()));
    return {};
  }

  Work flush() override {
    *stored_ = {tracker_->state()};
    return {};
  }

 private:
  /// At another parallelism this subtask may get the rows of any of the earlier ones, so it starts from the slowest.
  [[nodiscard]] WatermarkTracker::State restored_state() const {
    if (std::ssize(*stored_) == context().subtask().parallelism) return stored_->at(context().subtask().index);
    if (stored_->empty()) return {};
    return {.watermark = std::ranges::min(*stored_, {}, &WatermarkTracker::State::watermark).watermark};
  }

  void publish() { tracker_->idle() ? context().emit_idle() : context().emit_watermark(tracker_->watermark()); }

  WatermarkSpec spec_;
  std::vector<WatermarkTracker::State>* stored_ = nullptr;
  std::optional<WatermarkTracker> tracker_;
};

}  // namespace

OperatorFactory make_watermark_assigner(WatermarkSpec spec) {
  return [spec = std::move(spec)] { return std::make_unique<WatermarkAssigner>(spec); };
}

}  // namespace weir
