#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include <weir/core/record_batch.hpp>

namespace weir {

/// Names a side output and its type.
template <class T>
struct OutputTag {
  std::string name;
};

namespace detail {

/// Lets a container construct an item from a function's result, with no move.
template <class Build>
struct BuiltBy {
  explicit BuiltBy(Build build) : build(build) {}
  operator std::invoke_result_t<Build>() const { return build(); }
  Build build;
};

}  // namespace detail

/// Takes the records that a function emits.
template <class T>
class Collector {
 public:
  void collect(T&& record) { pending_.records.push_back(std::move(record)); }
  void collect(const T& record) { pending_.records.push_back(record); }
  /// Builds the record in place: a plain struct from a value for each field, another type by its constructor.
  template <class... Arguments>
  void emplace(Arguments&&... arguments) {
    if constexpr (detail::PlainStruct<T>) {
      const auto build = [&]<std::size_t... I>(std::index_sequence<I...>) {
        return T{static_cast<detail::Field<T, I>>(std::forward<Arguments>(arguments))...};
      };
      pending_.records.emplace_back(detail::BuiltBy([&] { return build(std::index_sequence_for<Arguments...>{}); }));
    } else {
      pending_.records.emplace_back(std::forward<Arguments>(arguments)...);
    }
  }

 protected:
  explicit Collector(RecordBatch<T>& pending) : pending_(pending) {}

 private:
  RecordBatch<T>& pending_;
};

namespace detail {

[[noreturn]] void refuse_record_type();

/// Only two tags with one name and different types can bring a batch of another type.
template <class T>
[[nodiscard]] const RecordBatch<T>& records_of(const Batch& batch) {
  if (typeid(batch) != typeid(RecordBatch<T>)) refuse_record_type();
  return static_cast<const RecordBatch<T>&>(batch);
}

template <class T>
[[nodiscard]] RecordBatch<T>& records_of(Batch& batch) {
  return const_cast<RecordBatch<T>&>(records_of<T>(std::as_const(batch)));
}

/// Rows on their way to one of an operator's outputs.
class OutputBuffer {
 public:
  virtual ~OutputBuffer() = default;
  /// Null if there are none.
  [[nodiscard]] virtual BatchPtr take() = 0;
};

template <class T>
class RecordBuffer final : public OutputBuffer {
 public:
  RecordBatch<T> pending;

  [[nodiscard]] std::size_t size() const { return pending.records.size(); }

  /// Gives the rows added since the last call their timestamp.
  void stamp(Timestamp time) {
    while (pending.timestamps.size() < size()) pending.timestamps.push_back(time);
  }

  [[nodiscard]] BatchPtr take() override {
    if (size() == 0) return nullptr;
    auto batch = std::make_unique<RecordBatch<T>>();
    batch->records.swap(pending.records);
    batch->timestamps.swap(pending.timestamps);
    // The next batch is likely to be like this one, unless this one was a burst.
    const std::size_t expected = std::min<std::size_t>(batch->size() + batch->size() / 8, 2048);
    pending.records.reserve(expected);
    if (!batch->timestamps.empty()) pending.timestamps.reserve(expected);
    return batch;
  }
};

}  // namespace detail
}  // namespace weir
