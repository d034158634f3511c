#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <weir/checkpoint/barrier_aligner.hpp>
#include <weir/operators/task.hpp>
#include <weir/operators/watermark_merger.hpp>

namespace weir {

/// Turns a subtask's channels into one stream: batches taken in turn, merged watermarks, aligned barriers, and one end
/// for each input. A source has a gate without channels, through which it gets its barriers.
class InputGate {
 public:
  InputGate(const std::vector<TaskInput>& inputs, bool exactly_once, Clock& clock, const std::function<void()>& wake);

  [[nodiscard]] std::optional<Element> poll();
  /// A barrier that is complete without a record, watermark or end having to be taken first.
  [[nodiscard]] std::optional<Element> poll_barrier();
  /// Asks to be woken by the next element. False if one has just arrived.
  [[nodiscard]] bool arm();

  void trigger(const Barrier& barrier);
  void abort(CheckpointId id) { aligner_.abort(id); }
  /// The checkpoint whose barrier has come on some channels and not on all, or 0.
  [[nodiscard]] CheckpointId aligning() const { return ports_.empty() ? 0 : aligner_.current_id(); }
  /// How long the last barrier took from its first channel to its last.
  [[nodiscard]] Nanos alignment_time() const { return alignment_time_; }

  /// Reads that input's BLOCKING channels before the other's.
  void read_first(int input) { first_input_ = input; }
  /// Shares out the rows that may be in flight to this subtask.
  void limit_in_flight(std::size_t rows, std::size_t most_for_a_channel);
  [[nodiscard]] std::size_t channel_count() const { return ports_.size(); }
  [[nodiscard]] int input_count() const { return input_count_; }

 private:
  struct Port {
    std::shared_ptr<Channel> channel;
    std::unique_ptr<ChannelReader> reader;
    int input = 0;
    bool blocking = false;
  };

  [[nodiscard]] bool readable(std::size_t port) const;
  /// Watermarks, barriers and ends that the elements taken so far have made due, in that order.
  [[nodiscard]] std::optional<Element> take_due();
  [[nodiscard]] std::optional<Element> take_aligned();
  void absorb(std::size_t port, const Element& element);

  Clock& clock_;
  std::vector<Port> ports_;
  std::size_t next_port_ = 0;
  int input_count_ = 1;
  int first_input_ = 0;
  std::array<std::size_t, 2> open_channels_{};
  std::optional<int> ended_input_;
  WatermarkMerger merger_;
  BarrierAligner aligner_;
  Nanos alignment_began_{0};
  Nanos alignment_time_{0};
};

}  // namespace weir
