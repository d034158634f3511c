#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weir {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// SQL's types. Each comment says what a stored value counts.
enum class TypeKind : std::uint8_t {
  null,  ///< The type of a bare NULL, before its context gives it another.
  boolean,
  tinyint,
  smallint,
  integer,
  bigint,
  decimal,  ///< Units of 10^-scale.
  float32,  ///< FLOAT: a double that a float can hold exactly.
  float64,
  character,  ///< CHAR(n), in UTF-8.
  varchar,    ///< VARCHAR(n) and STRING, in UTF-8.
  binary,
  varbinary,
  date,             ///< Days since 1970-01-01.
  time,             ///< Milliseconds since midnight.
  timestamp,        ///< Ticks since 1970-01-01 00:00 on a wall clock: see `ticks_per_second`.
  timestamp_ltz,    ///< Ticks since 1970-01-01 00:00 UTC.
  interval_months,  ///< INTERVAL YEAR TO MONTH.
  interval_millis,  ///< INTERVAL DAY TO SECOND.
  array,            ///< This and the following are packed into bytes: see nested.hpp.
  map,
  multiset,
  row,
};

/// How a type's values lie in a column. There are only five ways, so that loops need few specialisations.
enum class Storage : std::uint8_t {
  boolean,  ///< `bool`: BOOLEAN, and the type of NULL.
  int64,    ///< `std::int64_t`: EVERY integer type, DATE, TIME, intervals, DECIMAL(<=18), TIMESTAMP[_LTZ](<=6).
  int128,   ///< `Int128`: DECIMAL(>18), TIMESTAMP[_LTZ](>6).
  float64,  ///< `double`: FLOAT and DOUBLE.
  bytes,    ///< `std::string_view`: text, binary, ARRAY, MAP, MULTISET, ROW.
};

/// Calls `visitor(T{})` with the C++ type of `storage`: `visit_storage(s, [&]<class T>(T) { ... })`.
template <class Visitor>
decltype(auto) visit_storage(Storage storage, Visitor&& visitor) {
  switch (storage) {
    case Storage::boolean:
      return visitor(bool{});
    case Storage::int64:
      return visitor(std::int64_t{});
    case Storage::int128:
      return visitor(Int128{});
    case Storage::float64:
      return visitor(double{});
    case Storage::bytes:
      break;
  }
  return visitor(std::string_view{});
}

template <class T>
concept Stored = std::is_same_v<T, bool> || std::is_same_v<T, std::int64_t> || std::is_same_v<T, Int128> ||
                 std::is_same_v<T, double> || std::is_same_v<T, std::string_view>;

template <Stored T>
inline constexpr Storage storage_of = std::is_same_v<T, bool>           ? Storage::boolean
                                      : std::is_same_v<T, std::int64_t> ? Storage::int64
                                      : std::is_same_v<T, Int128>       ? Storage::int128
                                      : std::is_same_v<T, double>       ? Storage::float64
                                                                        : Storage::bytes;

struct Field;

/// A SQL type with its parameters and nullability. Immutable, and cheap to copy.
/// The factories give nullable types, and throw `ConfigError` on a parameter out of range.
class DataType {
 public:
  static constexpr int max_length = std::numeric_limits<int>::max();
  static constexpr int max_decimal_precision = 38;

  DataType() = default;  ///< The type of NULL.

  static DataType null() { return {}; }
  static DataType boolean() { return {TypeKind::boolean, 0, 0}; }
  static DataType tinyint() { return {TypeKind::tinyint, 3, 0}; }
  static DataType smallint() { return {TypeKind::smallint, 5, 0}; }
  static DataType integer() { return {TypeKind::integer, 10, 0}; }
  static DataType bigint() { return {TypeKind::bigint, 19, 0}; }
  static DataType decimal(int precision = 10, int scale = 0);
  static DataType float32() { return {TypeKind::float32, 0, 0}; }
  static DataType float64() { return {TypeKind::float64, 0, 0}; }
  static DataType character(int length = 1) { return {TypeKind::character, length, 0}; }
  static DataType varchar(int length) { return {TypeKind::varchar, length, 0}; }
  static DataType string() { return varchar(max_length); }
  static DataType binary(int length = 1) { return {TypeKind::binary, length, 0}; }
  static DataType varbinary(int length) { return {TypeKind::varbinary, length, 0}; }
  static DataType bytes() { return varbinary(max_length); }
  static DataType date() { return {TypeKind::date, 0, 0}; }
  static DataType time(int precision = 0);
  static DataType timestamp(int precision = 6);
  static DataType timestamp_ltz(int precision = 6);
  static DataType interval_months() { return {TypeKind::interval_months, 0, 0}; }
  static DataType interval_millis() { return {TypeKind::interval_millis, 3, 0}; }
  static DataType array(DataType element);
  static DataType map(DataType key, DataType value);
  static DataType multiset(DataType element);
  static DataType row(std::vector<Field> fields);

  [[nodiscard]] TypeKind kind() const { return kind_; }
  [[nodiscard]] Storage storage() const { return storage_; }
  [[nodiscard]] bool nullable() const { return nullable_; }
  /// Digits of an exact number (10 for INT), or of the fraction of a second.
  [[nodiscard]] int precision() const { return precision_; }
  [[nodiscard]] int scale() const { return scale_; }
  /// Characters of text, or bytes of binary.
  [[nodiscard]] int length() const { return precision_; }
  /// Of a timestamp: milliseconds up to precision 3, microseconds up to 6, and nanoseconds beyond.
  [[nodiscard]] std::int64_t ticks_per_second() const {
    return precision_ <= 3 ? 1'000 : precision_ <= 6 ? 1'000'000 : 1'000'000'000;
  }

  /// ROW: its fields. ARRAY: the element. MAP: key and value. MULTISET: the element and its INT count.
  [[nodiscard]] const std::vector<Field>& fields() const;
  [[nodiscard]] const DataType& element() const;  ///< Of an ARRAY or a MULTISET.
  [[nodiscard]] const DataType& key() const;      ///< Of a MAP or a MULTISET.
  [[nodiscard]] const DataType& value() const;    ///< Of a MAP or a MULTISET.

  [[nodiscard]] DataType with_nullable(bool nullable) const {
    DataType type = *this;
    type.nullable_ = nullable;
    return type;
  }
  [[nodiscard]] DataType not_null() const { return with_nullable(false); }

  [[nodiscard]] bool is(TypeKind kind) const { return kind_ == kind; }
  [[nodiscard]] bool is_integer() const { return within(TypeKind::tinyint, TypeKind::bigint); }
  [[nodiscard]] bool is_exact() const { return within(TypeKind::tinyint, TypeKind::decimal); }
  [[nodiscard]] bool is_floating() const { return within(TypeKind::float32, TypeKind::float64); }
  [[nodiscard]] bool is_numeric() const { return within(TypeKind::tinyint, TypeKind::float64); }
  [[nodiscard]] bool is_string() const { return within(TypeKind::character, TypeKind::varchar); }
  [[nodiscard]] bool is_binary() const { return within(TypeKind::binary, TypeKind::varbinary); }
  [[nodiscard]] bool is_timestamp() const { return within(TypeKind::timestamp, TypeKind::timestamp_ltz); }
  [[nodiscard]] bool is_datetime() const { return within(TypeKind::date, TypeKind::timestamp_ltz); }
  [[nodiscard]] bool is_interval() const { return within(TypeKind::interval_months, TypeKind::interval_millis); }
  [[nodiscard]] bool is_nested() const { return within(TypeKind::array, TypeKind::row); }

  /// As DESCRIBE spells it: `DECIMAL(10, 2)`, `ARRAY<INT NOT NULL>`, `STRING NOT NULL`.
  [[nodiscard]] std::string to_string() const;
  /// The same without an outer NOT NULL, for messages.
  [[nodiscard]] std::string name() const { return with_nullable(true).to_string(); }

  /// Equal but for nullability and the names of fields, at any depth.
  [[nodiscard]] bool same_as(const DataType& other) const;
  bool operator==(const DataType& other) const;

 private:
  DataType(TypeKind kind, int precision, int scale);
  DataType(TypeKind kind, std::vector<Field> fields);
  [[nodiscard]] bool within(TypeKind first, TypeKind last) const { return kind_ >= first && kind_ <= last; }

  TypeKind kind_ = TypeKind::null;
  Storage storage_ = Storage::boolean;
  bool nullable_ = true;
  std::uint8_t scale_ = 0;
  int precision_ = 0;
  std::shared_ptr<const std::vector<Field>> fields_;
};

struct Field {
  std::string name;
  DataType type;
  bool operator==(const Field&) const = default;
};

/// The columns of a table or of an operator's output.
using Schema = std::vector<Field>;

[[nodiscard]] std::vector<DataType> types_of(const Schema& schema);
[[nodiscard]] std::optional<std::size_t> find_field(const Schema& schema, std::string_view name);

/// The narrowest type that holds the values of both, as for UNION and CASE. Nullable if either is.
[[nodiscard]] std::optional<DataType> common_type(const DataType& left, const DataType& right);
/// The type in which two values are compared: `common_type`, and text also converts to dates, times and booleans.
[[nodiscard]] std::optional<DataType> comparison_type(const DataType& left, const DataType& right);
/// Whether CAST accepts the pair.
[[nodiscard]] bool can_cast(const DataType& from, const DataType& to);
/// Whether INSERT and the arguments of user functions convert the pair without a CAST. Ignores nullability.
[[nodiscard]] bool can_assign(const DataType& from, const DataType& to);

}  // namespace weir
