#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace weir::detail {

/// Items that arrive at the back and leave from the front. Unlike a deque it is contiguous, and an empty one holds no
/// memory.
template <class Item>
class VectorQueue {
 public:
  using value_type = Item;

  [[nodiscard]] Item* begin() { return items_.data() + head_; }
  [[nodiscard]] Item* end() { return items_.data() + items_.size(); }
  [[nodiscard]] const Item* begin() const { return items_.data() + head_; }
  [[nodiscard]] const Item* end() const { return items_.data() + items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - head_; }
  [[nodiscard]] bool empty() const { return items_.empty(); }

  void push_back(Item item) { items_.push_back(std::move(item)); }
  /// The same, in the form by which Serde knows a container.
  void insert(const Item* /*end*/, Item item) { push_back(std::move(item)); }

  void pop_front(std::size_t count) {
    head_ += count;
    if (head_ * 2 < items_.size()) return;
    items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(head_));
    head_ = 0;
  }

 private:
  std::vector<Item> items_;
  std::size_t head_ = 0;  ///< The items before it have left.
};

}  // namespace weir::detail
