#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// Converts between instants and a place's wall clock. Cheap to copy; safe to share between threads.
class TimeZone {
 public:
  TimeZone() = default;  ///< UTC.
  /// "Europe/Oslo", "UTC", "GMT+08:00", "+02:00", or "default" for the machine's. Throws ConfigError if unknown.
  [[nodiscard]] static TimeZone named(std::string_view name);
  [[nodiscard]] static std::optional<TimeZone> find(std::string_view name);

  [[nodiscard]] std::string_view name() const;
  /// Whether the offset never changes.
  [[nodiscard]] bool is_fixed() const { return fixed_; }

  /// The seconds by which the wall clock is ahead of UTC at an instant, given in seconds.
  [[nodiscard]] std::int64_t offset_at(std::int64_t instant) const { return fixed_ ? offset_ : look_up(instant); }
  /// The offset in force at a wall-clock time, in seconds. Of a skipped or repeated time: the one before the change.
  [[nodiscard]] std::int64_t offset_of_local(std::int64_t local) const {
    return fixed_ ? offset_ : look_up_local(local);
  }
  /// The same conversions in milliseconds.
  [[nodiscard]] std::int64_t to_local(std::int64_t instant) const;
  [[nodiscard]] std::int64_t to_instant(std::int64_t local) const;
  /// Such as "CEST", at an instant in seconds.
  [[nodiscard]] std::string abbreviation(std::int64_t instant) const;

 private:
  struct Rules;
  [[nodiscard]] std::int64_t look_up(std::int64_t instant) const;
  [[nodiscard]] std::int64_t look_up_local(std::int64_t local) const;

  std::shared_ptr<const Rules> rules_;
  std::int64_t offset_ = 0;
  bool fixed_ = true;
};

}  // namespace weir
