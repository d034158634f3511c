#include <numeric>
#include <vector>

#include <weir/core/batch.hpp>
#include <weir/core/record_batch.hpp>

namespace weir {

BatchPtr Batch::extract(std::size_t begin, std::size_t end) {
  std::vector<std::uint32_t> rows(end - begin);
  std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(begin));
  BatchPtr part = empty_like(rows.size());
  part->append(*this, rows);
  return part;
}

void TimedBatch::append_timestamps(const TimedBatch& from, std::span<const std::uint32_t> rows) {
  if (timestamps.empty() && from.timestamps.empty()) return;
  const std::size_t held = size();
  timestamps.resize(held + rows.size(), min_timestamp);
  if (from.timestamps.empty()) return;
  Timestamp* next = timestamps.data() + held;
  const Timestamp* source = from.timestamps.data();
  for (const std::uint32_t row : rows) *next++ = source[row];
}

}  // namespace weir
