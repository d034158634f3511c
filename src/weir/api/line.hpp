#pragma once

#include <charconv>
#include <chrono>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weir/connectors/line_writer.hpp>
#include <weir/operators/typed/collector.hpp>

namespace weir {

/// One line of output. It takes text, numbers, types that have an `operator<<` for streams, and structs, tuples,
/// containers, optionals and variants of those. A struct or tuple is written as Flink writes a tuple: `(tea,2)`.
class Line {
 public:
  explicit Line(TextBuffer& text) : text_(text) {}

  template <class T>
  Line& operator<<(const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      text_.append(value);
    } else if constexpr (std::is_same_v<T, char>) {
      text_.push_back(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      text_.append(value ? "true" : "false");
    } else if constexpr (std::is_arithmetic_v<T>) {
      constexpr std::size_t longest = 64;
      char* start = text_.room_for(longest);
      text_.advance_to(std::to_chars(start, start + longest, value).ptr);
    } else {
      write_compound(value);
    }
    return *this;
  }

 private:
  template <class T>
  void write_compound(const T& value);
  void write_streamed(const std::function<void(std::ostream&)>& write);

  TextBuffer& text_;
};

namespace detail {

template <class T>
concept Streamable = requires(std::ostream& out, const T& value) { operator<<(out, value); };

template <class T>
void stream_into(std::ostream& out, const T& value) {
  operator<<(out, value);
}

struct DefaultFormat {
  void operator()(const auto& record, Line& line) const { line << record; }
};

template <class F, class T>
concept LineFormat = std::is_invocable_v<F&, const T&, Line&> || std::is_invocable_v<F&, const T&>;

template <class T, class F>
[[nodiscard]] LineWriter line_writer(F format) {
  return [format](const Batch& batch, TextBuffer& text) mutable {
    Line line(text);
    for (const T& record : records_of<T>(batch).records) {
      if constexpr (std::is_invocable_v<F&, const T&, Line&>) {
        format(record, line);
      } else {
        line << std::invoke(format, record);
      }
      text.push_back('\n');
    }
  };
}

}  // namespace detail

template <class T>
void Line::write_compound(const T& value) {
  const char* separator = "";
  const auto write_item = [&](const auto& item) { *this << std::exchange(separator, ",") << item; };
  if constexpr (detail::Streamable<T>) {
    write_streamed([&](std::ostream& out) { detail::stream_into(out, value); });
  } else if constexpr (std::is_enum_v<T>) {
    *this << +static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (requires { value.has_value(), *value; }) {
    value.has_value() ? *this << *value : *this << "null";
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    std::visit(write_item, value);
  } else if constexpr (requires { value.time_since_epoch(); }) {
    *this << std::chrono::floor<Duration>(value.time_since_epoch()).count();
  } else if constexpr (requires { value.count(), T::period::num; }) {
    *this << value.count();
  } else if constexpr (detail::Container<T>) {
    *this << '[';
    for (const auto& item : value) write_item(item);
    *this << ']';
  } else if constexpr (detail::TupleLike<T> || detail::PlainStruct<T>) {
    *this << '(';
    std::apply([&](const auto&... field) { (write_item(field), ...); }, detail::fields_of(value));
    *this << ')';
  } else {
    static_assert(detail::Streamable<T>, "to print this type, give it an operator<< or pass print a format function");
  }
}

}  // namespace weir
