#include <algorithm>
#include <deque>
#include <mutex>

#include <boost/lockfree/spsc_queue.hpp>

#include <weir/operators/channel.hpp>

namespace weir {
namespace {

/// The reader of a channel that has only one, and so keeps the position itself.
template <class Queue>
class OnlyReader final : public ChannelReader {
 public:
  explicit OnlyReader(Queue& queue) : queue_(queue) {}
  std::optional<Element::Kind> peek() override { return queue_.peek(); }
  Element pop() override { return queue_.pop(); }

 private:
  Queue& queue_;
};

/// Full when it holds its capacity in rows, or too many bytes or elements. Below that it takes a batch of any size.
class BoundedChannel final : public Channel {
 public:
  ~BoundedChannel() override {
    queue_.consume_all([](const Queued& queued) { delete queued.element; });
  }

  [[nodiscard]] ResultType type() const override { return ResultType::pipelined_bounded; }

  bool try_push(Element& element) override {
    if (queue_.write_available() == 0 || (element.batch && fullness() >= 1)) return false;
    const std::size_t rows = element.rows();
    const std::size_t bytes = element.batch ? element.batch->bytes() : 0;
    rows_ += rows;
    bytes_ += bytes;
    queue_.push({new Element(std::move(element)), rows, bytes});
    consumer_bell.ring();
    return true;
  }

  std::unique_ptr<ChannelReader> open_reader() override { return std::make_unique<OnlyReader<BoundedChannel>>(*this); }

  [[nodiscard]] double fullness() const override {
    const double of_rows = static_cast<double>(rows_) / static_cast<double>(capacity_rows);
    return std::min(1.0, std::max(of_rows, static_cast<double>(bytes_) / most_bytes));
  }

  std::optional<Element::Kind> peek() {
    return queue_.read_available() == 0 ? std::nullopt : std::optional(queue_.front().element->kind);
  }

  Element pop() {
    Queued queued{};
    queue_.pop(queued);
    const std::unique_ptr<Element> element(queued.element);
    rows_ -= queued.rows;
    bytes_ -= queued.bytes;
    // A producer that is woken for each free place would spend its time being woken.
    if (fullness() <= 0.5 && queue_.read_available() <= most_elements / 2) producer_bell.ring();
    return std::move(*element);
  }

 private:
  /// Boost's queue copies what it holds, so the element is owned through a plain pointer.
  struct Queued {
    Element* element;
    std::size_t rows;
    std::size_t bytes;
  };
  static constexpr std::size_t most_elements = 64;
  static constexpr double most_bytes = 8 << 20;

  boost::lockfree::spsc_queue<Queued, boost::lockfree::capacity<most_elements>> queue_;
  std::atomic<std::size_t> rows_{0};
  std::atomic<std::size_t> bytes_{0};
};

class UnboundedChannel final : public Channel {
 public:
  [[nodiscard]] ResultType type() const override { return ResultType::pipelined; }

  bool try_push(Element& element) override {
    {
      const std::lock_guard lock(mutex_);
      queue_.push_back(std::move(element));
    }
    consumer_bell.ring();
    return true;
  }

  std::unique_ptr<ChannelReader> open_reader() override {
    return std::make_unique<OnlyReader<UnboundedChannel>>(*this);
  }

  std::optional<Element::Kind> peek() {
    const std::lock_guard lock(mutex_);
    return queue_.empty() ? std::nullopt : std::optional(queue_.front().kind);
  }

  Element pop() {
    const std::lock_guard lock(mutex_);
    Element element = std::move(queue_.front());
    queue_.pop_front();
    return element;
  }

 private:
  std::mutex mutex_;
  std::deque<Element> queue_;
};

}  // namespace

std::shared_ptr<Channel> make_pipelined_channel(ResultType type) {
  if (type == ResultType::pipelined) return std::make_shared<UnboundedChannel>();
  return std::make_shared<BoundedChannel>();
}

}  // namespace weir
