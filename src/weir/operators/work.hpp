#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace weir {

/// Why an operator stopped in the middle of a call.
enum class Pause {
  /// To let its output drain and the subtask see to its mailbox.
  output,
  /// The same, from on_watermark, at a point where all that remains to do can be found from its state. A checkpoint
  /// may then be taken, without a call to flush; after a restore, on_watermark is called again.
  safe_point,
  /// Until its context's waker is called. It may be resumed sooner, so pause in a loop.
  until_woken,
};

/// What is left of an operator's call. A plain function returns `{}`. One whose output can be huge is a coroutine:
///
///     Work on_watermark(Timestamp watermark) override {
///       while (BatchPtr batch = next_firings(watermark)) {
///         context().emit(std::move(batch));
///         co_await Pause::safe_point;
///       }
///     }
///
/// It may also `co_await` other Work. It starts at once, and gets no other call until it ends. Its parameters should
/// be values, and its hot loops plain functions, since a coroutine keeps its variables in memory.
class [[nodiscard]] Work {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    struct Nested {
      [[nodiscard]] bool await_ready() const { return promise.awaited->done(); }
      void await_suspend(std::coroutine_handle<> /*self*/) const {}
      void await_resume() const { std::exchange(promise.awaited, nullptr)->rethrow(); }
      promise_type& promise;
    };

    Work get_return_object() { return Work(Handle::from_promise(*this)); }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }
    std::suspend_always await_transform(Pause reason) {
      pause = reason;
      return {};
    }
    Nested await_transform(Work&& work) {
      awaited = &work;
      return {*this};
    }

    Pause pause = Pause::output;
    Work* awaited = nullptr;
    std::exception_ptr failure;
  };

  Work() = default;
  Work(Work&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Work& operator=(Work&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Work() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] bool done() const { return !handle_ || handle_.done(); }
  /// Only while it is not done.
  [[nodiscard]] Pause pause() const {
    const promise_type& promise = handle_.promise();
    return promise.awaited != nullptr ? promise.awaited->pause() : promise.pause;
  }
  /// Runs to the next pause or the end.
  void resume() {
    if (Work* awaited = handle_.promise().awaited) {
      awaited->resume();
      if (!awaited->done()) return;
    }
    handle_.resume();
  }
  /// Throws what ended it, if anything did.
  void rethrow() const {
    if (handle_ && handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
  }

 private:
  explicit Work(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace weir
