#include <atomic>
#include <exception>
#include <utility>

#include <fmt/format.h>

#include <weir/connectors/files/block_reader.hpp>
#include <weir/connectors/files/line_source.hpp>
#include <weir/connectors/socket/connection.hpp>
#include <weir/connectors/socket/socket_source.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/executor.hpp>

namespace weir {
namespace {

/// Asks a thread of its own for one chunk at a time, so a slow job slows the server down.
class SocketReader final : public SplitReader {
 public:
  SocketReader(const std::string& host, int port, OperatorContext& context)
      : connection_(host, port), wake_(context.waker()) {
    request();
  }
  ~SocketReader() override { connection_.interrupt(); }

  ReadResult read(std::size_t max_rows) override {
    if (!has_line_ && !take_chunk()) return {.status = ReadStatus::waiting};
    if (!has_line_) return {};
    std::string_view rest = std::string_view(text_).substr(consumed_);
    BatchPtr lines = take_lines(rest, closed_, max_rows);
    consumed_ = text_.size() - rest.size();
    has_line_ = closed_ || rest.find('\n') != std::string_view::npos;
    return {std::move(lines), closed_ && rest.empty() ? ReadStatus::finished : ReadStatus::more};
  }

  [[nodiscard]] Bytes position() const override { return {}; }

 private:
  void request() {
    thread_->post([this] {
      try {
        chunk_ = connection_.receive();
      } catch (...) {
        failure_ = std::current_exception();
      }
      arrived_ = true;
      wake_();
    });
  }

  bool take_chunk() {
    if (!arrived_.exchange(false)) return false;
    if (failure_) std::rethrow_exception(failure_);
    text_.erase(0, std::exchange(consumed_, 0));
    if (text_.size() > max_record_size) {
      throw DataError(fmt::format("a line from the socket is longer than the limit of {} MB", max_record_size >> 20));
    }
    text_ += chunk_;
    closed_ = chunk_.empty();
    has_line_ = closed_ || chunk_.find('\n') != std::string::npos;
    if (!closed_) request();
    return true;
  }

  Connection connection_;
  std::function<void()> wake_;
  // The thread owns these two from a request until it sets `arrived_`.
  std::string chunk_;
  std::exception_ptr failure_;
  std::atomic<bool> arrived_ = false;

  std::string text_;
  std::size_t consumed_ = 0;
  bool has_line_ = false;
  bool closed_ = false;
  std::unique_ptr<Executor> thread_ = make_thread_pool(1);  ///< Last, so that it is joined first.
};

class SocketSource final : public Source {
 public:
  SocketSource(std::string host, int port) : host_(std::move(host)), port_(port) {}

  [[nodiscard]] bool bounded() const override { return false; }

  [[nodiscard]] std::unique_ptr<SplitEnumerator> enumerate(const JobContext& job, int /*parallelism*/) const override {
    if (job.services.simulated) throw ConfigError("a socket cannot be simulated. Read a file or a collection instead.");
    return fixed_splits({Split{.name = fmt::format("{}:{}", host_, port_)}});
  }

  [[nodiscard]] std::unique_ptr<SplitReader> open(const Split& /*split*/, OperatorContext& context) const override {
    return std::make_unique<SocketReader>(host_, port_, context);
  }

 private:
  std::string host_;
  int port_;
};

}  // namespace

std::shared_ptr<const Source> make_socket_source(std::string host, int port) {
  if (port < 1 || port > 65535) throw ConfigError(fmt::format("the port must be from 1 to 65535, not {}", port));
  return std::make_shared<SocketSource>(std::move(host), port);
}

}  // namespace weir
