#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/connectors/console/print_sink.hpp>
#include <weir/core/errors.hpp>

namespace weir {
namespace {

std::FILE* stream_of(const PrintOptions& options) { return options.standard_error ? stderr : stdout; }

/// Whether a slow reader can hold a write up.
bool can_block(std::FILE* stream) {
  struct stat status {};
  const int descriptor = fileno(stream);
  return fstat(descriptor, &status) == 0 &&
         (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(descriptor) != 0);
}

class PrintSink final : public Operator {
 public:
  PrintSink(LineWriter writer, PrintOptions options) : writer_(std::move(writer)), options_(std::move(options)) {}

  void open() override {
    prefix_ = options_.identifier;
    if (options_.shows_subtask && context().subtask().parallelism > 1) {
      prefix_ += fmt::format("{}{}", prefix_.empty() ? "" : ":", context().subtask().index + 1);
    }
    if (!prefix_.empty()) prefix_ += "> ";
  }

  Work process(int /*input*/, BatchPtr batch) override {
    lines_.truncate();
    writer_(*batch, lines_);
    if (!context().job().services.simulated) print(prefix_.empty() ? lines_.view() : with_prefix(lines_.view()));
    return {};
  }

 private:
  std::string_view with_prefix(std::string_view lines) {
    prefixed_.truncate();
    while (!lines.empty()) {
      const std::size_t length = std::min(lines.find('\n'), lines.size() - 1) + 1;
      prefixed_.append(prefix_);
      prefixed_.append(lines.substr(0, length));
      lines.remove_prefix(length);
    }
    return prefixed_.view();
  }

  /// Under the stream's own lock, which also keeps the lines apart from whatever else the program prints.
  void print(std::string_view text) const {
    std::FILE* stream = stream_of(options_);
    int failure = 0;
    flockfile(stream);
    if (std::fflush(stream) != 0) failure = errno;
    while (failure == 0 && !text.empty()) {
      const ssize_t written = ::write(fileno(stream), text.data(), text.size());
      if (written >= 0) text.remove_prefix(written);
      if (written < 0 && errno != EINTR) failure = errno;
    }
    funlockfile(stream);
    if (failure == 0) return;
    throw PermanentError(fmt::format("cannot print to standard {}: {}", options_.standard_error ? "error" : "output",
                                     std::generic_category().message(failure)));
  }

  LineWriter writer_;
  PrintOptions options_;
  std::string prefix_;
  TextBuffer lines_;
  TextBuffer prefixed_;
};

}  // namespace

OperatorLogic make_print_sink(LineWriter writer, PrintOptions options) {
  OperatorLogic logic{.own_thread = can_block(stream_of(options))};
  logic.make = [writer = std::move(writer), options = std::move(options)] {
    return std::make_unique<PrintSink>(writer, options);
  };
  return logic;
}

}  // namespace weir
