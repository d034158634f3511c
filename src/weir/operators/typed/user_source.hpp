#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <weir/operators/source.hpp>
#include <weir/operators/typed/collector.hpp>
#include <weir/operators/typed/runtime_context.hpp>

namespace weir {

/// Takes the records of one call to a source's `read`.
template <class T>
class SourceOutput final : public Collector<T> {
 public:
  SourceOutput(RecordBatch<T>& batch, std::size_t max_rows, OperatorContext& context)
      : Collector<T>(batch), batch_(batch), max_rows_(max_rows), context_(context) {}

  using Collector<T>::collect;
  void collect(T record, Timestamp time) {
    batch_.timestamps.resize(batch_.size(), min_timestamp);
    batch_.timestamps.push_back(time);
    collect(std::move(record));
  }
  /// How many more records would fill the batch. The call should return by then.
  [[nodiscard]] std::size_t room() const { return max_rows_ - std::min(max_rows_, batch_.size()); }

  /// Before returning `waiting`: read again at this processing time, or when any thread calls the waker.
  /// A source that asks for neither is read again 10 ms later.
  void wake_at(Timestamp time) {
    wake_arranged_ = true;
    context_.wake_at(time);
  }
  [[nodiscard]] std::function<void()> waker() {
    wake_arranged_ = true;
    return context_.waker();
  }
  [[nodiscard]] bool wake_arranged() const { return wake_arranged_; }

 private:
  RecordBatch<T>& batch_;
  std::size_t max_rows_;
  OperatorContext& context_;
  bool wake_arranged_ = false;
};

/// A source of your own. A Split is a plain struct that says what to read and how far that has come; it is all that is
/// checkpointed. `read` emits up to `out.room()` records, moves the split on, and never blocks. Each split is read by
/// a copy of the source of its own. Optional members:
///
///     bool bounded() const;                  // Without it, the source is taken to end.
///     bool can_wait() const;                 // For one that ends but is live: it is read like one without an end.
///     Duration discovery_interval() const;   // Calls `splits` again and again, and hands out those that are new.
///     void open(SubtaskContext&);  void close();
template <class S>
concept SplitSource = Serializable<typename S::Split> &&
                      requires(S& source, typename S::Split& split, SourceOutput<typename S::Record>& out) {
                        { source.splits(int{}) } -> std::same_as<std::vector<typename S::Split>>;
                        { source.read(split, out) } -> std::same_as<ReadStatus>;
                      };

namespace detail {

/// Hands out each position that `list` returns, once.
[[nodiscard]] std::unique_ptr<SplitEnumerator> listing_enumerator(std::function<std::vector<Bytes>()> list,
                                                                  std::optional<Duration> interval);

template <class S>
class UserSplitReader final : public SplitReader {
 public:
  UserSplitReader(S source, const Split& split, OperatorContext& context)
      : context_(context),
        subtask_(context),
        source_(std::move(source)),
        split_(from_bytes<typename S::Split>(split.position)) {
    open_function(source_, subtask_);
  }
  ~UserSplitReader() override {
    try {
      close();
    } catch (...) {  // The subtask is already failing or being cancelled, for a reason that matters more.
    }
  }

  ReadResult read(std::size_t max_rows) override {
    constexpr std::int64_t poll_millis = 10;
    auto batch = std::make_unique<RecordBatch<typename S::Record>>();
    batch->records.reserve(max_rows);
    SourceOutput<typename S::Record> out(*batch, max_rows, context_);
    const ReadStatus status = source_.read(split_, out);
    if (!batch->timestamps.empty()) batch->timestamps.resize(batch->size(), min_timestamp);
    if (status == ReadStatus::waiting && !out.wake_arranged()) context_.wake_at(context_.now() + poll_millis);
    if (status == ReadStatus::finished) close();
    return {std::move(batch), status};
  }
  [[nodiscard]] Bytes position() const override { return to_bytes(split_); }

 private:
  void close() {
    if (!std::exchange(closed_, true)) close_function(source_);
  }

  OperatorContext& context_;
  SubtaskContext subtask_;
  S source_;
  typename S::Split split_;
  bool closed_ = false;
};

template <class S>
class UserSource final : public Source {
 public:
  explicit UserSource(S source) : source_(std::move(source)) {}

  [[nodiscard]] bool bounded() const override {
    if constexpr (requires(S& source) { source.bounded(); }) return source_.bounded();
    return !discovery_interval();
  }
  [[nodiscard]] bool can_wait() const override {
    if constexpr (requires(const S& source) { source.can_wait(); }) return source_.can_wait();
    return !bounded();
  }
  [[nodiscard]] std::unique_ptr<SplitEnumerator> enumerate(const JobContext& /*job*/, int parallelism) const override {
    auto list = [source = source_, parallelism]() mutable {
      std::vector<Bytes> positions;
      for (const auto& split : source.splits(parallelism)) positions.push_back(to_bytes(split));
      return positions;
    };
    return listing_enumerator(std::move(list), discovery_interval());
  }
  [[nodiscard]] std::unique_ptr<SplitReader> open(const Split& split, OperatorContext& context) const override {
    return std::make_unique<UserSplitReader<S>>(source_, split, context);
  }

 private:
  [[nodiscard]] std::optional<Duration> discovery_interval() const {
    if constexpr (requires(S& source) { source.discovery_interval(); }) return source_.discovery_interval();
    return std::nullopt;
  }

  S source_;
};

template <class T>
struct CollectionSource {
  using Record = T;
  using Split = std::uint64_t;  ///< The next record's index.
  std::shared_ptr<const std::vector<T>> records;

  [[nodiscard]] std::vector<Split> splits(int /*parallelism*/) const { return {0}; }
  ReadStatus read(Split& next, SourceOutput<T>& out) const {
    while (next < records->size() && out.room() > 0) out.collect((*records)[next++]);
    return next < records->size() ? ReadStatus::more : ReadStatus::finished;
  }
};

/// The numbers from `first` to `last`, inclusive, in one stretch for each subtask.
[[nodiscard]] std::shared_ptr<const Source> sequence_source(std::int64_t first, std::int64_t last);

}  // namespace detail
}  // namespace weir
