#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weir/sql/runtime/rows/row_bag.hpp>
#include <weir/sql/runtime/rows/row_table.hpp>

namespace weir {

/// Keyed state that holds packed rows until the watermark has passed them, and gives them back in order of time.
/// Rows of one key and time leave in order of their sort keys, and then of arrival.
class TimeQueue {
 public:
  struct Due {
    const RowKey* key;
    Timestamp time;
    std::string_view sort_key;
    std::string_view row;
  };

  TimeQueue(OperatorContext& context, std::string layout);

  void add(TimedKey::View at, std::string_view sort_key, std::string_view row);
  /// Takes about `rows` of the rows up to `until` out of the state. They last until the next call.
  [[nodiscard]] std::span<const Due> pop(Timestamp until, std::size_t rows);

 private:
  TimedTable<RowBag>& table_;  ///< A record is a sort key and a row, and its count is the sort key's size.
  DueEntries entries_;
  std::string record_;
  std::vector<std::pair<TimedKey, RowBag>> popped_;
  std::vector<Due> due_;
};

/// The part of an order by event time, and then by other fields, that is left for a TimeQueue's sort keys.
[[nodiscard]] std::vector<SortField> order_within_a_millisecond(std::span<const DataType> types,
                                                                std::vector<SortField> order);

/// The rows as columns, with strings of their own.
[[nodiscard]] ColumnBatch unpack_rows(const RowCodec& codec, std::span<const TimeQueue::Due> rows);

/// Replaces `out` with a column of event times in milliseconds. Throws DataError if one is NULL.
void read_event_times(const Column& times, std::vector<Timestamp>& out);

}  // namespace weir
