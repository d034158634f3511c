#pragma once

#include <span>
#include <string>
#include <vector>

#include <weir/core/time.hpp>
#include <weir/table/column_batch.hpp>
#include <weir/table/time_zone.hpp>

namespace weir {

/// Windows lie on the local clock, while watermarks and processing time are instants. This converts between them.
class WindowClock {
 public:
  /// `time_zone` is `WindowSpec::time_zone`. If it is empty, the two scales are one.
  explicit WindowClock(const std::string& time_zone = {});

  [[nodiscard]] Timestamp to_local(Timestamp instant) const { return zoned_ ? zone_.to_local(instant) : instant; }
  void to_local(std::span<Timestamp> instants) const;

  /// The greatest window end that `watermark` closes. It never falls as the watermark rises: where the clock goes
  /// back, the windows of the repeated hour stay open until it has passed for the second time.
  [[nodiscard]] Timestamp closed_until(Timestamp watermark) const;
  /// The least watermark that closes a window.
  [[nodiscard]] Timestamp closing_time(Timestamp window_end) const;

  /// The types of window_start, window_end and window_time.
  [[nodiscard]] std::vector<DataType> column_types() const;
  /// The rows with those three columns added.
  [[nodiscard]] BatchPtr with_windows(const ColumnBatch& rows, std::span<const Timestamp> starts,
                                      std::span<const Timestamp> ends) const;

 private:
  bool zoned_ = false;
  TimeZone zone_;
};

/// Replaces `out` with a timestamp column's values in milliseconds, rounded down. NULL gives zero.
void read_milliseconds(const Column& times, std::vector<Timestamp>& out);

/// Throws the DataError for an event time that is NULL, if there is one.
void require_event_times(const Column& times);

}  // namespace weir
