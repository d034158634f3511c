#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <weir/checkpoint/barrier.hpp>
#include <weir/core/batch.hpp>
#include <weir/core/services.hpp>
#include <weir/operators/doorbell.hpp>
#include <weir/operators/partitioning.hpp>

namespace weir {

/// What travels along an edge, and between the operators of a chain.
struct Element {
  enum class Kind : std::uint8_t { batch, watermark, idle, barrier, end };

  Kind kind = Kind::end;
  /// Which input of the consumer it is for; the consumer's side fills it in.
  int input = 0;
  Timestamp watermark = min_timestamp;
  BatchPtr batch;
  std::shared_ptr<const Barrier> barrier;

  [[nodiscard]] std::size_t rows() const { return batch ? batch->size() : 0; }
};

/// The consumer's end of a channel.
class ChannelReader {
 public:
  virtual ~ChannelReader() = default;
  /// What comes next, if anything has arrived.
  [[nodiscard]] virtual std::optional<Element::Kind> peek() = 0;
  /// Only after peek has found something.
  [[nodiscard]] virtual Element pop() = 0;
};

/// Carries elements in order from one producer subtask to one consumer subtask.
class Channel {
 public:
  virtual ~Channel() = default;

  [[nodiscard]] virtual ResultType type() const = 0;
  /// For the producer. Takes the element unless the channel is full.
  [[nodiscard]] virtual bool try_push(Element& element) = 0;
  /// A pipelined channel has one reader. A blocking one may have any number, once its producer has finished.
  /// The channel outlives them.
  [[nodiscard]] virtual std::unique_ptr<ChannelReader> open_reader() = 0;
  /// From 0 to 1. Any thread may ask.
  [[nodiscard]] virtual double fullness() const { return 0; }

  Doorbell producer_bell;
  Doorbell consumer_bell;
  /// How many rows may be in flight. The consumer sets it from its rate, so that what is in flight is bounded in time.
  std::atomic<std::size_t> capacity_rows{64};
};

/// PIPELINED_BOUNDED or PIPELINED. It serves one attempt of its producer and of its consumer.
[[nodiscard]] std::shared_ptr<Channel> make_pipelined_channel(ResultType type);

}  // namespace weir
