#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include <weir/sql/runtime/aggregates/group_pool.hpp>

namespace weir {

void GroupDeleter::operator()(GroupState group) const {
  GroupPool& pool = *header_of(group).pool;
  for (const Accumulator* accumulator : pool.with_objects_) accumulator->destroy(group);
  pool.free_.push_back(group);
}

GroupPool::GroupPool(std::size_t group_size, std::vector<const Accumulator*> with_objects)
    : group_size_(group_size), with_objects_(std::move(with_objects)) {}

Group GroupPool::create() {
  if (free_.empty()) {
    const std::size_t count = std::size_t{8} << std::min<std::size_t>(blocks_.size(), 8);
    std::byte* block = blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(count * group_size_)).get();
    for (std::size_t i = count; i-- > 0;) free_.push_back(block + i * group_size_);
  }
  GroupState group = free_.back();
  free_.pop_back();
  std::memset(group, 0, group_size_);
  new (group) GroupHeader{.pool = this};
  for (const Accumulator* accumulator : with_objects_) accumulator->construct(group);
  return Group(group);
}

}  // namespace weir
