#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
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
  /// Takes at least `rows` of the rows up to `until` out of the state, or all. They last until the next call.
  [[nodiscard]] std::span<const Due> pop(Timestamp until, std::size_t rows);

 private:
  /// Adds the rows of one bucket's entries that are due to `due_`, and puts the others back.
  void take_bucket(EntryId first, Timestamp until);
  void sort_from(std::size_t first, Timestamp bucket);
  [[nodiscard]] RowBag& bag_for(const RowKey& key, Timestamp time);

  /// An entry holds a key group's rows for a short bucket of time, so that a row costs no entry of its own.
  TimedTable<RowBag>& table_;
  DueEntries entries_;
  int key_groups_;
  std::vector<std::optional<RowKey>> group_keys_;  ///< For each key group, the key that stands for it in the table.
  ByteWriter record_;
  std::vector<RowBag> popped_;
  std::deque<RowKey> keys_;
  std::vector<Due> due_;
  std::vector<Due> unsorted_;
};

/// The part of an order by event time, and then by other fields, that is left for a TimeQueue's sort keys.
[[nodiscard]] std::vector<SortField> order_within_a_millisecond(std::span<const DataType> types,
                                                                std::vector<SortField> order);

/// The rows as columns, with strings of their own.
[[nodiscard]] ColumnBatch unpack_rows(const RowCodec& codec, std::span<const TimeQueue::Due> rows);

/// Replaces `out` with a column of event times in milliseconds. Throws DataError if one is NULL.
void read_event_times(const Column& times, std::vector<Timestamp>& out);

}  // namespace weir
