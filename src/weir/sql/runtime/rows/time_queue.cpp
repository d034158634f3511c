#include <algorithm>

#include <weir/sql/runtime/aggregates/window_clock.hpp>
#include <weir/sql/runtime/rows/time_queue.hpp>

namespace weir {

TimeQueue::TimeQueue(OperatorContext& context, std::string layout)
    : table_(declare_timed_table<RowBag>(context, "waiting rows", std::move(layout))), entries_(table_) {}

void TimeQueue::add(TimedKey::View at, std::string_view sort_key, std::string_view row) {
  const auto [id, inserted, bag] = table_.find_or_insert(at, at.hash());
  if (inserted) entries_.add(at.time, id);
  bag.add(sort_key.empty() ? row : record_.assign(sort_key).append(row), sort_key.size());
}

std::span<const TimeQueue::Due> TimeQueue::pop(Timestamp until, std::size_t rows) {
  due_.clear();
  popped_.clear();
  popped_.reserve(rows);  // Each entry has a row, so the keys stay where they are.
  for (EntryId id = no_entry; due_.size() < rows && (id = entries_.pop(until)) != no_entry;) {
    const auto& popped = popped_.emplace_back(table_.key(id), std::move(table_.mutate(id)));
    table_.erase(id);
    const auto first = static_cast<std::ptrdiff_t>(due_.size());
    popped.second.for_each([&](const BagRecord& record, std::uint32_t /*offset*/) {
      const std::string_view bytes = record.row();
      due_.push_back({&popped.first.key, popped.first.time, bytes.substr(0, record.count), bytes.substr(record.count)});
    });
    const auto before = [](const Due& a, const Due& b) { return a.sort_key < b.sort_key; };
    if (!std::is_sorted(due_.begin() + first, due_.end(), before)) {
      std::stable_sort(due_.begin() + first, due_.end(), before);
    }
  }
  return due_;
}

std::vector<SortField> order_within_a_millisecond(std::span<const DataType> types, std::vector<SortField> order) {
  if (!order.empty() && types[order.front().column].precision() <= 3) order.erase(order.begin());
  return order;
}

ColumnBatch unpack_rows(const RowCodec& codec, std::span<const TimeQueue::Due> rows) {
  std::vector<std::string_view> packed;
  packed.reserve(rows.size());
  for (const TimeQueue::Due& due : rows) packed.push_back(due.row);
  std::vector<Column> columns = make_columns(codec.types(), rows.size());
  codec.decode(packed, columns);
  return {std::move(columns), rows.size()};
}

void read_event_times(const Column& times, std::vector<Timestamp>& out) {
  require_event_times(times);
  read_milliseconds(times, out);
}

}  // namespace weir
