#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <weir/core/bytes.hpp>

namespace weir {

class Batch;
using BatchPtr = std::unique_ptr<Batch>;

/// Rows that travel together, by pointer. Its holder may change it. The engine moves rows without knowing their type;
/// an operator casts the batch to the kind that its input has.
class Batch {
 public:
  virtual ~Batch() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Roughly the memory that the rows hold. Cheap: called for each batch on each edge.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// The same rows, for a second consumer.
  [[nodiscard]] virtual BatchPtr copy() const = 0;
  /// No rows, the same type, and room for `capacity`.
  [[nodiscard]] virtual BatchPtr empty_like(std::size_t capacity) const = 0;
  /// Appends the given rows of `from`, which has the same type, and may leave those rows moved from. `rows` ascend.
  /// The engine calls it only on a batch that came from empty_like and has not been passed on.
  virtual void append(Batch& from, std::span<const std::uint32_t> rows) = 0;

  /// For spilling to disk. The bytes are read by this process alone.
  [[nodiscard]] virtual bool can_spill() const { return true; }
  virtual void write(ByteWriter& out) const = 0;
  /// What `write` wrote for a batch of this one's type. It keeps no view into the reader's bytes.
  [[nodiscard]] virtual BatchPtr read(ByteReader& in) const = 0;

  /// Rows `begin` up to `end` as a batch of their own; they may be left moved from.
  [[nodiscard]] BatchPtr extract(std::size_t begin, std::size_t end);
};

}  // namespace weir
