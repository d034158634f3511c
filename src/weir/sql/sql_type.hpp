#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/pfr/core.hpp>

#include <weir/core/errors.hpp>
#include <weir/table/column.hpp>
#include <weir/table/nested.hpp>

namespace weir {

/// How a C++ type appears in SQL. A specialisation has the nullable `type()`, the `Stored` type that a column holds it
/// as, and `load` and `store` between the two. `std::optional<T>` is a `T` that may be NULL.
template <class T>
struct SqlType;

namespace detail {

template <class T>
struct Nullable : std::false_type {
  using Type = T;
};
template <class T>
struct Nullable<std::optional<T>> : std::true_type {
  using Type = T;
};

template <class T>
using SqlTypeOf = SqlType<typename Nullable<T>::Type>;

/// What `store` gave, as a column holds it.
template <class S>
auto as_stored(const S& stored) {
  if constexpr (std::is_same_v<S, std::string>) {
    return std::string_view(stored);
  } else {
    return stored;
  }
}

/// Calls `use` with what stands for `value` in a column, or calls `on_null`.
template <class T>
void with_stored(const T& value, const auto& use, const auto& on_null) {
  if constexpr (!Nullable<T>::value) {
    use(as_stored(SqlType<T>::store(value)));
  } else if (value) {
    with_stored(*value, use, on_null);
  } else {
    on_null();
  }
}

template <class T>
void pack(std::string& packed, const T& value) {
  with_stored(
      value, [&](ValueView stored) { append_element(packed, stored); }, [&] { append_element(packed, {}); });
}

template <class T, class S, DataType (*make_type)()>
struct NumberType {
  using Stored = S;
  static DataType type() { return make_type(); }
  static T load(S value) { return static_cast<T>(value); }
  static S store(T value) { return value; }
};

}  // namespace detail

/// The SQL type of a `T`: NOT NULL, unless it is a `std::optional`.
template <class T>
[[nodiscard]] DataType sql_type_of() {
  return detail::SqlTypeOf<T>::type().with_nullable(detail::Nullable<T>::value);
}

/// `value` is of `sql_type_of<T>()`. Throws DataError if it is NULL and `T` is no `std::optional`.
template <class T>
[[nodiscard]] T from_sql(ValueView value) {
  using Type = detail::SqlTypeOf<T>;
  if (!value.is_null()) return Type::load(value.as<typename Type::Stored>());
  if constexpr (detail::Nullable<T>::value) return std::nullopt;
  throw DataError("cannot read NULL as a C++ " + Type::type().name() + ". Use a std::optional for it.");
}

template <class T>
[[nodiscard]] T from_sql(const Column& column, std::size_t row) {
  using Type = detail::SqlTypeOf<T>;
  if (column.is_null(row)) return from_sql<T>(ValueView());
  return Type::load(column.values<typename Type::Stored>()[row]);
}

template <class T>
[[nodiscard]] Value to_sql(const T& value) {
  Value result;
  detail::with_stored(
      value, [&](ValueView stored) { result = Value(stored); }, [] {});
  return result;
}

template <class T>
void push_to(Column& column, const T& value) {
  const auto push = [&]<class S>(S stored) {
    if constexpr (std::is_same_v<S, std::string_view>) {
      column.push_string(stored);
    } else {
      column.push(stored);
    }
  };
  detail::with_stored(value, push, [&] { column.push_null(); });
}

template <>
struct SqlType<bool> : detail::NumberType<bool, bool, DataType::boolean> {};
template <>
struct SqlType<float> : detail::NumberType<float, double, DataType::float32> {};
template <>
struct SqlType<double> : detail::NumberType<double, double, DataType::float64> {};

/// An unsigned integer is a BIGINT, and a value that does not fit on either side is an error.
template <std::integral T>
struct SqlType<T> {
  using Stored = std::int64_t;
  static DataType type() {
    if (std::is_unsigned_v<T> || sizeof(T) == 8) return DataType::bigint();
    return sizeof(T) == 1 ? DataType::tinyint() : sizeof(T) == 2 ? DataType::smallint() : DataType::integer();
  }
  static T load(Stored value) { return fitted<T>(value); }
  static Stored store(T value) { return fitted<Stored>(value); }

 private:
  template <class To, class From>
  static To fitted(From value) {
    if constexpr (std::is_unsigned_v<T>) {
      if (!std::in_range<To>(value)) throw DataError(std::to_string(value) + " overflows between BIGINT and unsigned.");
    }
    return static_cast<To>(value);
  }
};

/// A `std::string_view` that a function is given lasts only for that call.
template <class T>
  requires std::same_as<T, std::string> || std::same_as<T, std::string_view>
struct SqlType<T> {
  using Stored = std::string_view;
  static DataType type() { return DataType::string(); }
  static T load(Stored text) { return T(text); }
  static Stored store(const T& text) { return text; }
};

/// Days are a DATE. Milliseconds are a TIMESTAMP_LTZ(3) on the system clock, and a TIMESTAMP(3) as `local_time`.
template <class Clock, class Unit>
  requires std::same_as<Unit, std::chrono::days> || std::same_as<Unit, std::chrono::milliseconds>
struct SqlType<std::chrono::time_point<Clock, Unit>> {
  using Stored = std::int64_t;
  using Point = std::chrono::time_point<Clock, Unit>;
  static DataType type() {
    if (std::same_as<Unit, std::chrono::days>) return DataType::date();
    return std::same_as<Clock, std::chrono::local_t> ? DataType::timestamp(3) : DataType::timestamp_ltz(3);
  }
  static Point load(Stored ticks) { return Point(Unit(ticks)); }
  static Stored store(Point time) { return time.time_since_epoch().count(); }
};

template <class T>
struct SqlType<std::vector<T>> {
  using Stored = std::string_view;
  static DataType type() { return DataType::array(sql_type_of<T>()); }
  static std::vector<T> load(Stored packed) {
    std::vector<T> elements;
    for (ElementReader reader(packed); !reader.done();) elements.push_back(from_sql<T>(reader.next()));
    return elements;
  }
  static std::string store(const std::vector<T>& elements) {
    std::string packed;
    for (const T& element : elements) detail::pack(packed, element);
    return packed;
  }
};

template <class K, class V>
struct SqlType<std::map<K, V>> {
  using Stored = std::string_view;
  static DataType type() { return DataType::map(sql_type_of<K>(), sql_type_of<V>()); }
  static std::map<K, V> load(Stored packed) {
    std::map<K, V> entries;
    for (ElementReader reader(packed); !reader.done();) {
      K key = from_sql<K>(reader.next());
      entries.emplace(std::move(key), from_sql<V>(reader.next()));
    }
    return entries;
  }
  static std::string store(const std::map<K, V>& entries) {
    std::string packed;
    for (const auto& [key, value] : entries) {
      detail::pack(packed, key);
      detail::pack(packed, value);
    }
    return packed;
  }
};

template <class T>
concept SqlStruct = std::is_class_v<T> && std::is_aggregate_v<T>;

/// Calls `visit(field, position)` for each column of a record: a struct's fields, or else the record itself.
template <class T>
void for_each_column(T& record, const auto& visit) {
  if constexpr (SqlStruct<std::remove_const_t<T>>) {
    boost::pfr::for_each_field(record, [&](auto& field, std::size_t position) { visit(field, position); });
  } else {
    visit(record, std::size_t{0});
  }
}

/// The columns of a record, named by its `field_names` if it has them, and otherwise f0, f1 and so on.
template <class T>
[[nodiscard]] Schema schema_of() {
  Schema fields;
  const T sample{};
  for_each_column(sample, [&]<class F>(const F&, std::size_t position) {
    std::string name = "f" + std::to_string(position);
    if constexpr (requires { T::field_names; }) name = T::field_names.at(position);
    fields.push_back({std::move(name), sql_type_of<F>()});
  });
  return fields;
}

/// A plain struct is a ROW.
template <SqlStruct T>
struct SqlType<T> {
  using Stored = std::string_view;
  static DataType type() { return DataType::row(schema_of<T>()); }
  static T load(Stored packed) {
    T record{};
    ElementReader reader(packed);
    for_each_column(record, [&]<class F>(F& field, std::size_t) { field = from_sql<F>(reader.next()); });
    return record;
  }
  static std::string store(const T& record) {
    std::string packed;
    for_each_column(record, [&](const auto& field, std::size_t) { detail::pack(packed, field); });
    return packed;
  }
};

}  // namespace weir
