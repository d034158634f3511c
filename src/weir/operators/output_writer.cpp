#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/vectorize.hpp>
#include <weir/operators/output_writer.hpp>

namespace weir {
namespace {

/// Rows are scattered this many at a time. Not a power of two, so that the lanes' lists fall in different cache sets.
constexpr std::size_t scatter_rows = 1040;
/// A batch this large is dealt out whole by a round robin, which saves copying it.
constexpr std::size_t dealt_whole_rows = 256;
/// A few rows of this many bytes do not wait for a full batch, which could take gigabytes.
constexpr std::size_t heavy_bytes = 1 << 20;

}  // namespace

OutputWriter::OutputWriter(TaskOutput output, int subtask, std::uint64_t seed, std::size_t max_batch_rows,
                           const std::function<void()>& wake)
    : partitioning_(std::move(output.partitioning)),
      key_groups_(output.key_groups),
      max_batch_rows_(max_batch_rows),
      lanes_(output.channels.size()),
      next_lane_(static_cast<std::size_t>(subtask)),
      random_(seed) {
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i].channel = std::move(output.channels[i]);
    if (lanes_[i].channel->type() == ResultType::pipelined_bounded) lanes_[i].channel->producer_bell.connect(wake);
  }
  for (int group = 0; partitioning_.strategy == ShipStrategy::hash && group < key_groups_; ++group) {
    lane_of_group_.push_back(subtask_of_key_group(group, static_cast<int>(lanes_.size()), key_groups_));
  }
}

void OutputWriter::write(Element element) {
  if (element.kind == Element::Kind::batch) return partition(std::move(element.batch));
  flush();
  for (Lane& lane : lanes_)
    send(lane, {.kind = element.kind, .watermark = element.watermark, .barrier = element.barrier});
}

void OutputWriter::flush() {
  if (!std::exchange(partial_, false)) return;
  for (Lane& lane : lanes_) send_filling(lane);
}

bool OutputWriter::drain() {
  if (!std::exchange(overflowing_, false)) return true;
  for (Lane& lane : lanes_) {
    for (bool armed = false; !lane.overflow.empty();) {
      if (lane.channel->try_push(lane.overflow.front())) {
        lane.overflow.pop_front();
        armed = false;
      } else if (std::exchange(armed, true)) {
        overflowing_ = true;
        break;
      } else {
        lane.channel->producer_bell.arm();
      }
    }
  }
  return !overflowing_;
}

void OutputWriter::partition(BatchPtr batch) {
  const ShipStrategy strategy = partitioning_.strategy;
  const bool round_robin = strategy == ShipStrategy::rebalance || strategy == ShipStrategy::rescale;
  const bool heavy = batch->size() < dealt_whole_rows && batch->bytes() >= heavy_bytes;
  records_ += batch->size();
  if (strategy == ShipStrategy::broadcast) {
    for (Lane& lane : std::span(lanes_).subspan(1)) send_whole(lane, batch->copy());
    send_whole(lanes_.front(), std::move(batch));
  } else if (lanes_.size() == 1 || strategy == ShipStrategy::global) {
    send_whole(lanes_.front(), std::move(batch));
  } else if (round_robin && batch->size() >= dealt_whole_rows &&
             batch->size() <= batch_rows(lanes_[next_lane_ % lanes_.size()])) {
    send_whole(lanes_[next_lane_++ % lanes_.size()], std::move(batch));
  } else {
    choose_lanes(*batch);
    scatter(*batch);
  }
  if (heavy) flush();
}

void OutputWriter::choose_lanes(const Batch& batch) {
  const auto lanes = static_cast<std::int32_t>(lanes_.size());
  targets_.resize(batch.size());
  if (partitioning_.router) partitioning_.router(batch, lanes, targets_);
  switch (partitioning_.strategy) {
    case ShipStrategy::hash: {
      const int groups = key_groups_;
      const std::int32_t* lane_of_group = lane_of_group_.data();
      vectorized([targets = std::span(targets_), groups] {
        for (std::int32_t& target : targets) target = static_cast<std::int32_t>(key_group_of(target, groups));
      });
      for (std::int32_t& target : targets_) target = lane_of_group[target];
      return;
    }
    case ShipStrategy::range:
    case ShipStrategy::custom:
      for (const std::int32_t target : targets_) {
        if (target >= 0 && target < lanes) continue;
        throw ConfigError(
            fmt::format("the partitioner chose subtask {}, but there are only 0 to {}", target, lanes - 1));
      }
      return;
    case ShipStrategy::shuffle:
      for (std::int32_t& target : targets_) target = static_cast<std::int32_t>(random_.below(lanes_.size()));
      return;
    default:
      for (std::int32_t& target : targets_) target = static_cast<std::int32_t>(next_lane_++ % lanes_.size());
  }
}

void OutputWriter::scatter(Batch& batch) {
  rows_.resize(lanes_.size() * scatter_rows);
  for (std::size_t begin = 0; begin < targets_.size(); begin += scatter_rows) {
    counts_.assign(lanes_.size(), 0);
    std::uint32_t* const rows = rows_.data();
    std::uint32_t* const counts = counts_.data();
    const std::int32_t* const targets = targets_.data();
    for (std::size_t row = begin, end = std::min(targets_.size(), begin + scatter_rows); row < end; ++row) {
      const auto lane = static_cast<std::size_t>(targets[row]);
      rows[lane * scatter_rows + counts[lane]++] = static_cast<std::uint32_t>(row);
    }
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      append(lanes_[lane], batch, {rows + lane * scatter_rows, counts[lane]});
    }
  }
}

void OutputWriter::send_whole(Lane& lane, BatchPtr batch) {
  const std::size_t wanted = batch_rows(lane);
  if (batch->size() >= wanted / 8 && batch->size() <= 2 * wanted) {
    send_filling(lane);
    return send(lane, {.kind = Element::Kind::batch, .batch = std::move(batch)});
  }
  rows_.resize(batch->size());
  std::iota(rows_.begin(), rows_.end(), 0);
  append(lane, *batch, rows_);
}

void OutputWriter::append(Lane& lane, Batch& batch, std::span<const std::uint32_t> rows) {
  const std::size_t wanted = batch_rows(lane);
  while (!rows.empty()) {
    // Room is made for a whole batch only where one is likely to come.
    if (!lane.filling) lane.filling = batch.empty_like(std::min(wanted, 16 * rows.size()));
    const std::size_t count = std::min(rows.size(), wanted - std::min(wanted - 1, lane.filling->size()));
    lane.filling->append(batch, rows.first(count));
    rows = rows.subspan(count);
    if (lane.filling->size() >= wanted) send_filling(lane);
  }
  partial_ = partial_ || lane.filling;
}

void OutputWriter::send_filling(Lane& lane) {
  if (lane.filling) send(lane, {.kind = Element::Kind::batch, .batch = std::move(lane.filling)});
}

void OutputWriter::send(Lane& lane, Element element) {
  if (lane.overflow.empty() && lane.channel->try_push(element)) return;
  lane.overflow.push_back(std::move(element));
  overflowing_ = true;
}

std::size_t OutputWriter::batch_rows(const Lane& lane) const {
  return std::clamp<std::size_t>(lane.channel->capacity_rows.load(std::memory_order_relaxed) / 4, 1, max_batch_rows_);
}

}  // namespace weir
