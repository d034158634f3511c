#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <weir/table/data_type.hpp>

namespace weir {

/// One stored value or NULL, which does not own its bytes. It knows its `Storage`; its SQL type is kept beside it.
class ValueView {
 public:
  ValueView() = default;  ///< NULL.
  template <Stored T>
  ValueView(T value) : storage_(storage_of<T>), null_(false) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      payload_.bytes = {value.data(), value.size()};
    } else if constexpr (std::is_same_v<T, double>) {
      payload_.real = value;
    } else {
      payload_.integer = value;
    }
  }

  [[nodiscard]] bool is_null() const { return null_; }
  [[nodiscard]] Storage storage() const { return storage_; }

  /// `T` is the storage's type, but any integer may be read as `Int128`. NULL reads as zero.
  template <Stored T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return null_ ? T{} : T{payload_.bytes.data, payload_.bytes.size};
    } else if constexpr (std::is_same_v<T, double>) {
      return null_ ? 0.0 : payload_.real;
    } else {
      return static_cast<T>(payload_.integer);
    }
  }

 private:
  struct Span {
    const char* data;
    std::size_t size;
  };
  union Payload {
    Int128 integer = 0;
    double real;
    Span bytes;
  };
  Payload payload_;
  Storage storage_ = Storage::boolean;
  bool null_ = true;
};

/// One stored value or NULL, which owns its bytes: for constants and slow paths.
class Value {
 public:
  Value() = default;  ///< NULL.
  explicit Value(ValueView view) {
    if (!view.is_null() && view.storage() == Storage::bytes) {
      bytes_ = view.as<std::string_view>();
      view = std::string_view{};
    }
    scalar_ = view;
  }
  template <Stored T>
  explicit Value(T value) : Value(ValueView(value)) {}
  explicit Value(int value) : Value(std::int64_t{value}) {}
  explicit Value(const char* text) : Value(std::string_view(text)) {}
  explicit Value(std::string bytes) : scalar_(std::string_view{}), bytes_(std::move(bytes)) {}

  /// A DECIMAL's units or a TIMESTAMP's ticks, in whichever width `type` stores.
  static Value exact(Int128 value, const DataType& type) {
    return type.storage() == Storage::int128 ? Value(value) : Value(static_cast<std::int64_t>(value));
  }
  /// An ARRAY or ROW of `elements`, or a MAP or MULTISET of alternating keys and values.
  static Value nested(const std::vector<Value>& elements);
  /// The inverse of `nested`.
  [[nodiscard]] std::vector<Value> elements() const;

  [[nodiscard]] bool is_null() const { return scalar_.is_null(); }
  [[nodiscard]] Storage storage() const { return scalar_.storage(); }
  [[nodiscard]] ValueView view() const {
    return storage() == Storage::bytes ? ValueView(std::string_view(bytes_)) : scalar_;
  }
  operator ValueView() const { return view(); }
  template <Stored T>
  [[nodiscard]] T as() const {
    return view().as<T>();
  }

  /// The same bits: NULL equals NULL and NaN equals NaN, but 0.0 differs from -0.0.
  bool operator==(const Value& other) const;

 private:
  ValueView scalar_;
  std::string bytes_;
};

/// SQL's order between two values of `type`: negative, zero or positive. NULL is first, NaN last; -0.0 equals 0.0.
[[nodiscard]] int compare_values(ValueView left, ValueView right, const DataType& type);
/// Agrees with `Value::operator==`. Not stable between releases.
[[nodiscard]] std::size_t hash_value(ValueView value);

}  // namespace weir
