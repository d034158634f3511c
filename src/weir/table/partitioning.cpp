#include <utility>

#include <weir/table/partitioning.hpp>
#include <weir/table/row_key.hpp>

namespace weir {

Partitioning hash_partitioning(std::vector<std::size_t> columns) {
  return {ShipStrategy::hash,
          [encoder = KeyEncoder(std::move(columns))](const Batch& batch, int, std::span<std::int32_t> targets) mutable {
            const auto keys = encoder.encode(static_cast<const ColumnBatch&>(batch));
            for (std::size_t row = 0; row < keys.size(); ++row) targets[row] = key_hash_code(keys[row]);
          }};
}

}  // namespace weir
