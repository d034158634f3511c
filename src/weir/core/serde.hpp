#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <boost/pfr/core.hpp>

#include <weir/core/bytes.hpp>

namespace weir {

/// How a type is stored: `write(ByteWriter&, const T&)`, `T read(ByteReader&)`, and `layout()`, a description that
/// is stored beside state so that a changed type is noticed. Numbers, enums, strings, standard containers, tuples,
/// optionals, variants and plain structs of those need nothing. Specialise it for any other type.
///
/// A struct may name its fields, which makes swapping two of the same type a noticed change:
///     struct Total { std::string word; long count; static constexpr std::array field_names{"word", "count"}; };
template <class T>
struct Serde;

template <class T>
concept Serializable = requires(ByteReader& in) {
  { Serde<T>::read(in) } -> std::same_as<T>;
};

template <class T>
void serialize(ByteWriter& out, const T& value) {
  Serde<T>::write(out, value);
}

template <class T>
[[nodiscard]] T deserialize(ByteReader& in) {
  return Serde<T>::read(in);
}

template <class T>
[[nodiscard]] Bytes to_bytes(const T& value) {
  ByteWriter out;
  serialize(out, value);
  return out.take();
}

template <class T>
[[nodiscard]] T from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  T value = deserialize<T>(in);
  if (!in.at_end()) ByteReader::malformed();
  return value;
}

namespace detail {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, __int128_t>;

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

template <class T>
concept Container = !TupleLike<T> && requires(T& items, typename T::value_type item) {
  items.size();
  items.insert(items.end(), std::move(item));
};

template <class T>
struct AnyBaseOf {
  template <class Base>
    requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>)
  operator Base() const;
};

template <class T>
struct NoConversion {};

/// The second test rules out a first field that takes anything.
template <class T>
concept HasBase = requires { T{AnyBaseOf<T>{}}; } && !requires { T{NoConversion<T>{}}; };

/// Boost.PFR stops the compiler at a struct with a base class, which must still do as a record that is never stored.
template <class T>
concept PlainStruct = std::is_class_v<T> && std::is_aggregate_v<T> && !TupleLike<T> && !HasBase<T>;

/// A tuple, or a tuple of references to a struct's fields.
template <class T>
constexpr decltype(auto) fields_of(T& value) {
  if constexpr (TupleLike<std::remove_const_t<T>>) {
    return (value);
  } else {
    return boost::pfr::structure_tie(value);
  }
}

template <class T>
using Fields = std::remove_cvref_t<decltype(fields_of(std::declval<T&>()))>;

template <class T, std::size_t I>
using Field = std::remove_cvref_t<std::tuple_element_t<I, Fields<T>>>;

template <class T>
using FieldIndexes = std::make_index_sequence<std::tuple_size_v<Fields<T>>>;

template <class T, std::size_t... I>
constexpr bool fields_serializable(std::index_sequence<I...> /*indexes*/) {
  return (Serializable<Field<T, I>> && ...);
}

}  // namespace detail

template <detail::Scalar T>
struct Serde<T> {
  static void write(ByteWriter& out, T value) { out.fixed(value); }
  static T read(ByteReader& in) { return in.fixed<T>(); }
  static std::string layout() {
    if constexpr (std::is_same_v<T, bool>) return "bool";
    const char* kind = std::is_enum_v<T>             ? "enum"
                       : std::is_floating_point_v<T> ? "float"
                       : std::is_unsigned_v<T>       ? "uint"
                                                     : "int";
    return kind + std::to_string(8 * sizeof(T));
  }
};

template <>
struct Serde<std::string> {
  static void write(ByteWriter& out, const std::string& text) { out.string(text); }
  static std::string read(ByteReader& in) { return std::string(in.string()); }
  static std::string layout() { return "string"; }
};

template <class Rep, class Period>
struct Serde<std::chrono::duration<Rep, Period>> {
  using Value = std::chrono::duration<Rep, Period>;
  static void write(ByteWriter& out, Value value) { out.fixed(value.count()); }
  static Value read(ByteReader& in) { return Value(in.fixed<Rep>()); }
  static std::string layout() {
    return Serde<Rep>::layout() + " of " + std::to_string(Period::num) + "/" + std::to_string(Period::den) + " s";
  }
};

template <class C, class D>
struct Serde<std::chrono::time_point<C, D>> {
  using Value = std::chrono::time_point<C, D>;
  static void write(ByteWriter& out, Value value) { serialize(out, value.time_since_epoch()); }
  static Value read(ByteReader& in) { return Value(deserialize<D>(in)); }
  static std::string layout() { return "time<" + Serde<D>::layout() + ">"; }
};

template <Serializable T>
struct Serde<std::optional<T>> {
  static void write(ByteWriter& out, const std::optional<T>& value) {
    out.fixed(value.has_value());
    if (value) serialize(out, *value);
  }
  static std::optional<T> read(ByteReader& in) {
    if (!in.fixed<bool>()) return std::nullopt;
    return deserialize<T>(in);
  }
  static std::string layout() { return "optional<" + Serde<T>::layout() + ">"; }
};

template <Serializable... T>
struct Serde<std::variant<T...>> {
  using Value = std::variant<T...>;
  static void write(ByteWriter& out, const Value& value) {
    out.varint(value.index());
    std::visit([&](const auto& held) { serialize(out, held); }, value);
  }
  static Value read(ByteReader& in) { return read_from<0>(in, in.varint()); }
  static std::string layout() { return "variant<" + ((Serde<T>::layout() + ";") + ...) + ">"; }

 private:
  template <std::size_t I>
  static Value read_from(ByteReader& in, std::size_t index) {
    if constexpr (I == sizeof...(T)) {
      ByteReader::malformed();
    } else {
      if (index != I) return read_from<I + 1>(in, index);
      return Value(std::in_place_index<I>, deserialize<std::variant_alternative_t<I, Value>>(in));
    }
  }
};

template <detail::Container T>
  requires Serializable<typename T::value_type>
struct Serde<T> {
  using Item = typename T::value_type;
  static void write(ByteWriter& out, const T& items) {
    out.varint(items.size());
    for (const auto& item : items) {
      serialize<Item>(out, item);
      if constexpr (std::is_empty_v<Item>) out.fixed(false);  // ByteReader::count wants a byte for each item.
    }
  }
  static T read(ByteReader& in) {
    T items;
    const std::size_t count = in.count();
    if constexpr (requires { items.reserve(count); }) items.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      items.insert(items.end(), deserialize<Item>(in));
      if constexpr (std::is_empty_v<Item>) std::ignore = in.fixed<bool>();
    }
    return items;
  }
  static std::string layout() { return "list<" + Serde<Item>::layout() + ">"; }
};

template <class T>
  requires(detail::TupleLike<T> || detail::PlainStruct<T>) &&
          (detail::fields_serializable<T>(detail::FieldIndexes<T>{}))
struct Serde<T> {
  static void write(ByteWriter& out, const T& value) {
    std::apply([&](const auto&... field) { (serialize(out, field), ...); }, detail::fields_of(value));
  }
  static T read(ByteReader& in) {
    // Braces evaluate from left to right.
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return T{deserialize<detail::Field<T, I>>(in)...};
    }(detail::FieldIndexes<T>{});
  }
  static std::string layout() {
    std::string text = "{";
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((text += label(I) + Serde<detail::Field<T, I>>::layout()), ...);
    }(detail::FieldIndexes<T>{});
    return text + "}";
  }

 private:
  static std::string label(std::size_t field) {
    std::string text = field == 0 ? "" : ", ";
    if constexpr (requires { T::field_names; }) {
      static_assert(std::size(T::field_names) == std::tuple_size_v<detail::Fields<T>>, "name every field, or none");
      text.append(T::field_names[field]).append(": ");
    }
    return text;
  }
};

/// The memory that a value owns outside itself. A type of your own may say so with a member `heap_bytes()`.
template <class T>
[[nodiscard]] std::size_t heap_bytes(const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {  // NOLINT(bugprone-branch-clone): it guards the branches below.
    return 0;
  } else if constexpr (requires { value.heap_bytes(); }) {
    return value.heap_bytes();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.capacity() > std::string().capacity() ? value.capacity() : 0;
  } else if constexpr (detail::Container<T>) {
    // The first item stands for all, so that a long list costs no more to size than a short one.
    return value.empty() ? 0 : value.size() * (sizeof(typename T::value_type) + heap_bytes(*value.begin()));
  } else if constexpr (requires { value.has_value(), *value; }) {
    return value.has_value() ? heap_bytes(*value) : 0;
  } else if constexpr (detail::TupleLike<T> || detail::PlainStruct<T>) {
    return std::apply([](const auto&... field) { return (heap_bytes(field) + ... + std::size_t{0}); },
                      detail::fields_of(value));
  }
  return 0;
}

}  // namespace weir
