#pragma once

#include <cstdint>
#include <string>

#include <weir/checkpoint/keyed_table.hpp>

namespace weir {

/// OVER keeps each row as an entry of its own, so that a checkpoint does not store a long partition whole.
struct HeldRowKey {
  std::int32_t hash_code = 0;  ///< Of its partition's key.
  std::uint64_t arrival = 0;
};

template <class Row>
struct HeldRowCodec : DefaultCodec<HeldRowKey, Row> {
  std::string description;

  [[nodiscard]] static std::int32_t hash_code(const HeldRowKey& key) { return key.hash_code; }
  [[nodiscard]] std::string layout() const { return description; }
};

template <class Row>
using HeldRows = KeyedTable<HeldRowKey, Row, HeldRowCodec<Row>>;

}  // namespace weir
