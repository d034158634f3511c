#include <algorithm>
#include <utility>

#include <weir/operators/input_gate.hpp>

namespace weir {

InputGate::InputGate(const std::vector<TaskInput>& inputs, bool exactly_once, Clock& clock,
                     const std::function<void()>& wake)
    : clock_(clock), merger_(inputs.size()), aligner_(inputs.size(), exactly_once) {
  for (const auto& [channel, input] : inputs) {
    const bool blocking = channel->type() == ResultType::blocking;
    if (!blocking) channel->consumer_bell.connect(wake);
    ports_.push_back({channel, channel->open_reader(), input, blocking});
    ++open_channels_.at(input);
    input_count_ = std::max(input_count_, input + 1);
  }
}

std::optional<Element> InputGate::poll() {
  if (auto due = take_due()) return due;
  for (std::size_t empty = 0; empty < ports_.size();) {
    const std::size_t port = next_port_;
    next_port_ = port + 1 == ports_.size() ? 0 : port + 1;
    if (!readable(port)) {
      ++empty;
      continue;
    }
    Element element = ports_[port].reader->pop();
    if (element.kind == Element::Kind::batch) {
      element.input = ports_[port].input;
      return element;
    }
    absorb(port, element);
    if (auto due = take_due()) return due;
    empty = 0;
  }
  return std::nullopt;
}

std::optional<Element> InputGate::poll_barrier() {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (!aligner_.blocked(port) && ports_[port].reader->peek() == Element::Kind::barrier) {
      absorb(port, ports_[port].reader->pop());
    }
  }
  return take_aligned();
}

bool InputGate::arm() {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (ports_[port].blocking || aligner_.blocked(port)) continue;
    ports_[port].channel->consumer_bell.arm();
    if (readable(port)) return false;
  }
  return true;
}

void InputGate::trigger(const Barrier& barrier) {
  if (!aligner_.aligning()) alignment_began_ = clock_.elapsed();
  aligner_.trigger(std::make_shared<const Barrier>(barrier));
}

void InputGate::limit_in_flight(std::size_t rows, std::size_t most_for_a_channel) {
  for (const Port& port : ports_) {
    if (!port.blocking)
      port.channel->capacity_rows = std::clamp<std::size_t>(rows / ports_.size(), 2, most_for_a_channel);
  }
}

bool InputGate::readable(std::size_t port) const {
  const Port& candidate = ports_[port];
  const bool waits_its_turn =
      candidate.blocking && candidate.input != first_input_ && open_channels_.at(first_input_) != 0;
  return !waits_its_turn && !aligner_.blocked(port) && candidate.reader->peek().has_value();
}

std::optional<Element> InputGate::take_due() {
  if (auto merged = merger_.next()) return merged;
  if (auto barrier = take_aligned()) return barrier;
  if (!ended_input_) return std::nullopt;
  return Element{.kind = Element::Kind::end, .input = *std::exchange(ended_input_, std::nullopt)};
}

std::optional<Element> InputGate::take_aligned() {
  auto barrier = aligner_.take_aligned();
  if (!barrier) return std::nullopt;
  alignment_time_ = ports_.size() > 1 ? clock_.elapsed() - alignment_began_ : Nanos(0);
  return Element{.kind = Element::Kind::barrier, .barrier = std::move(barrier)};
}

void InputGate::absorb(std::size_t port, const Element& element) {
  if (element.kind == Element::Kind::watermark) {
    merger_.advance(port, element.watermark);
  } else if (element.kind == Element::Kind::idle) {
    merger_.set_idle(port);
  } else if (element.kind == Element::Kind::barrier) {
    if (!aligner_.aligning()) alignment_began_ = clock_.elapsed();
    aligner_.arrived(port, element.barrier);
  } else {
    aligner_.ended(port);
    if (--open_channels_.at(ports_[port].input) == 0) ended_input_ = ports_[port].input;
  }
}

}  // namespace weir
