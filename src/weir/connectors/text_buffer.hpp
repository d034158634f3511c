#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace weir {

/// Collects output whose exact length is known only once it is written.
class TextBuffer {
 public:
  using value_type = char;  ///< For std::back_inserter.

  /// Where to write at most `size` bytes, which `advance_to` then adds.
  [[nodiscard]] char* room_for(std::size_t size) {
    if (memory_.size() - size_ < size) [[unlikely]] {
      grow(size);
    }
    return memory_.data() + size_;
  }
  void advance_to(const char* end) { size_ = end - memory_.data(); }

  void append(std::string_view text) { size_ += text.copy(room_for(text.size()), text.size()); }
  void push_back(char byte) {
    *room_for(1) = byte;
    ++size_;
  }
  /// Keeps the memory.
  void truncate(std::size_t size = 0) { size_ = size; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {memory_.data(), size_}; }

 private:
  [[gnu::noinline]] void grow(std::size_t size) { memory_.resize(std::max(size_ + size, 2 * memory_.size())); }

  std::string memory_;
  std::size_t size_ = 0;
};

}  // namespace weir
