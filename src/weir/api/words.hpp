#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string_view>

namespace weir {

/// The words of a text, as views into it.
class Words {
 public:
  explicit Words(std::string_view text) : start_(text.data()), next_(text.data()), end_(text.data() + text.size()) {
    ++*this;
  }

  [[nodiscard]] Words begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  std::string_view operator*() const { return {start_, static_cast<std::size_t>(next_ - start_)}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return start_ == end_; }
  Words& operator++() {
    while (next_ != end_ && is_space(*next_)) ++next_;
    start_ = next_;
    skip_plain_bytes();
    while (next_ != end_ && !is_space(*next_)) ++next_;
    return *this;
  }

 private:
  static bool is_space(char byte) { return byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r')); }

  /// Goes eight bytes at a time, up to the first that is a space or a control character.
  void skip_plain_bytes() {
    for (std::uint64_t bytes = 0; end_ - next_ >= 8; next_ += 8) {
      std::memcpy(&bytes, next_, 8);
      if (const std::uint64_t low = (bytes - 0x2121212121212121) & ~bytes & 0x8080808080808080) {
        next_ += std::countr_zero(low) / 8;
        return;
      }
    }
  }

  const char* start_;
  const char* next_;
  const char* end_;
};

/// Splits at ASCII white space: `for (std::string_view word : split_words(line))`.
[[nodiscard]] inline Words split_words(std::string_view text) { return Words(text); }

}  // namespace weir
