#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <weir/operators/operator_spec.hpp>
#include <weir/operators/typed/record_operators.hpp>

namespace weir {

/// A sink that makes each record visible exactly once. `write` stages records. Before each checkpoint
/// `prepare_commit` makes them durable and returns a plain value that names them, or nothing. Once the checkpoint is
/// complete, another copy of the sink gets that value in `commit`, and may get it again after a restore.
/// It may also have `void abort_uncommitted(const std::vector<Committable>& keep)`, to remove what was left staged.
template <class S, class T>
concept TwoPhaseSink = requires(S& sink, const T& record) {
  sink.write(record);
  sink.commit(*sink.prepare_commit());
  requires Serializable<std::remove_cvref_t<decltype(*sink.prepare_commit())>>;
};

template <class S, class T>
concept PlainSink = detail::TakesRecord<S, T> && !requires { &S::commit; };

namespace detail {

template <class T, class S>
class SinkOperator final : public FunctionOperator<S> {
 public:
  using FunctionOperator<S>::FunctionOperator;

  Work flush() override {
    if constexpr (TwoPhaseSink<S, T>) {
      if (const auto committable = this->function_.prepare_commit()) {
        this->context().add_committable(to_bytes(*committable), [] {});
      }
    } else if constexpr (requires { this->function_.flush(); }) {
      this->function_.flush();
    }
    return {};
  }

 private:
  std::size_t process_rows(int /*input*/, BatchPtr& batch, std::size_t /*row*/) override {
    for (auto&& record : records_of<T>(*batch).records) {
      if constexpr (TwoPhaseSink<S, T>) {
        this->function_.write(std::as_const(record));
      } else {
        hand_over(this->function_, record);
      }
    }
    return batch->size();
  }
};

template <class S>
class UserCommitter final : public Committer {
 public:
  explicit UserCommitter(S sink) : sink_(std::move(sink)) {}

  void commit(const std::vector<Bytes>& committables, bool /*input_ended*/) override {
    for (const Bytes& committable : committables) sink_.commit(from_bytes<Committable>(committable));
  }
  void discard_uncommitted([[maybe_unused]] const std::vector<Bytes>& keep) override {
    if constexpr (requires(std::vector<Committable>& kept) { sink_.abort_uncommitted(kept); }) {
      std::vector<Committable> kept;
      kept.reserve(keep.size());
      for (const Bytes& committable : keep) kept.push_back(from_bytes<Committable>(committable));
      sink_.abort_uncommitted(kept);
    }
  }

 private:
  using Committable = std::remove_cvref_t<decltype(*std::declval<S&>().prepare_commit())>;

  S sink_;
};

template <class T, class S>
[[nodiscard]] OperatorLogic user_sink(S sink) {
  OperatorLogic logic;
  logic.make = factory_of<SinkOperator<T, S>>(sink);
  if constexpr (TwoPhaseSink<S, T>) {
    logic.make_committer = [sink](const JobContext& /*job*/, OperatorId /*id*/) {
      return std::make_unique<UserCommitter<S>>(sink);
    };
  }
  return logic;
}

}  // namespace detail
}  // namespace weir
