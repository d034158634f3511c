#include <algorithm>

#include <weir/operators/channel.hpp>
#include <weir/operators/metrics.hpp>

namespace weir {
namespace {

void charge(TaskSample& sample, Activity activity, Nanos time) {
  if (activity == Activity::busy) sample.busy += time;
  if (activity == Activity::idle) sample.idle += time;
  if (activity == Activity::backpressured) sample.backpressured += time;
}

}  // namespace

TaskSample TaskMetrics::sample(Nanos now) const {
  const std::lock_guard lock(mutex_);
  TaskSample sample = totals_;
  charge(sample, activity_, std::max(now - since_, Nanos(0)));
  for (const auto& channels : outputs_) {
    double& fullest = sample.output_fullness.emplace_back(0);
    for (const auto& watched : channels) {
      if (const auto channel = watched.lock()) fullest = std::max(fullest, channel->fullness());
    }
  }
  return sample;
}

void TaskMetrics::watch_outputs(std::vector<std::vector<std::weak_ptr<const Channel>>> outputs) {
  const std::lock_guard lock(mutex_);
  outputs_ = std::move(outputs);
}

void TaskMetrics::switch_to(Activity activity, Nanos now) {
  const std::lock_guard lock(mutex_);
  charge(totals_, activity_, now - since_);
  activity_ = activity;
  since_ = now;
}

}  // namespace weir
