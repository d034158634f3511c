#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weir {

/// A range of bytes in the text of a statement.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// A fault at a known place in SQL text. It travels up to whoever holds the text, who reports it with `show_mistake`.
class Mistake : public std::runtime_error {
 public:
  Mistake(Span span, const std::string& message) : std::runtime_error(message), span_(span) {}
  [[nodiscard]] Span span() const { return span_; }

 private:
  Span span_;
};

/// The message, its line and column, and the line itself with carets under the place. A long line is cut around it.
[[nodiscard]] std::string show_mistake(const Mistake& mistake, std::string_view text, std::size_t first_line = 1);

/// Refuses a feature by name.
[[noreturn]] void refuse_feature(Span span, std::string_view feature, std::string_view remedy = {});

}  // namespace weir
