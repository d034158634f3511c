#pragma once

#include <memory>
#include <vector>

#include <weir/core/batch.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/serde.hpp>
#include <weir/core/time.hpp>

namespace weir {

/// The part of a batch of users' records that does not depend on their type.
class TimedBatch : public Batch {
 public:
  [[nodiscard]] Timestamp timestamp(std::size_t row) const {
    return timestamps.empty() ? min_timestamp : timestamps[row];
  }

  /// One for each row, or empty if the rows have none.
  std::vector<Timestamp> timestamps;

 protected:
  /// Call before the rows themselves are appended.
  void append_timestamps(const TimedBatch& from, std::span<const std::uint32_t> rows);
};

/// A batch of a user's records.
template <class T>
class RecordBatch final : public TimedBatch {
 public:
  std::vector<T> records;

  [[nodiscard]] std::size_t size() const override { return records.size(); }

  [[nodiscard]] std::size_t bytes() const override {
    if (records.empty()) return 0;
    const std::size_t sampled = (heap_bytes<T>(records.front()) + heap_bytes<T>(records.back())) / 2;
    return records.size() * (sizeof(T) + sampled) + timestamps.size() * sizeof(Timestamp);
  }

  [[nodiscard]] BatchPtr copy() const override { return std::make_unique<RecordBatch>(*this); }

  [[nodiscard]] BatchPtr empty_like(std::size_t capacity) const override {
    auto batch = std::make_unique<RecordBatch>();
    batch->records.reserve(capacity);
    if (!timestamps.empty()) batch->timestamps.reserve(capacity);
    return batch;
  }

  void append(Batch& from, std::span<const std::uint32_t> rows) override {
    auto& source = static_cast<RecordBatch&>(from);
    append_timestamps(source, rows);
    for (const std::uint32_t row : rows) records.push_back(std::move(source.records[row]));
  }

  [[nodiscard]] bool can_spill() const override { return Serializable<T>; }

  void write([[maybe_unused]] ByteWriter& out) const override {
    WEIR_ASSERT(Serializable<T>);
    if constexpr (Serializable<T>) {
      serialize(out, records);
      serialize(out, timestamps);
    }
  }

  [[nodiscard]] BatchPtr read([[maybe_unused]] ByteReader& in) const override {
    auto batch = std::make_unique<RecordBatch>();
    if constexpr (Serializable<T>) {
      batch->records = deserialize<std::vector<T>>(in);
      batch->timestamps = deserialize<std::vector<Timestamp>>(in);
    }
    return batch;
  }
};

}  // namespace weir
