#include <algorithm>
#include <limits>
#include <utility>

#include <weir/checkpoint/barrier_aligner.hpp>

namespace weir {

BarrierAligner::BarrierAligner(std::size_t channels, bool exactly_once)
    : exactly_once_(exactly_once), delivered_(channels, 0) {}

void BarrierAligner::trigger(std::shared_ptr<const Barrier> barrier) {
  if (barrier->id <= newest_) return;
  newest_ = barrier->id;
  current_ = std::move(barrier);
}

void BarrierAligner::arrived(std::size_t channel, const std::shared_ptr<const Barrier>& barrier) {
  delivered_[channel] = barrier->id;
  trigger(barrier);
}

void BarrierAligner::ended(std::size_t channel) { delivered_[channel] = std::numeric_limits<CheckpointId>::max(); }

void BarrierAligner::abort(CheckpointId id) {
  if (id < newest_) return;
  newest_ = id;
  current_ = nullptr;
}

bool BarrierAligner::blocked(std::size_t channel) const {
  return current_ && delivered_[channel] == current_->id &&
         (exactly_once_ || current_->kind != CheckpointKind::checkpoint);
}

std::shared_ptr<const Barrier> BarrierAligner::take_aligned() {
  if (!current_ || std::ranges::any_of(delivered_, [this](CheckpointId id) { return id < current_->id; }))
    return nullptr;
  return std::exchange(current_, nullptr);
}

}  // namespace weir
