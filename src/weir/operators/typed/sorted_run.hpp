#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <weir/core/serde.hpp>

namespace weir {

/// One key's items in order of time. They mostly arrive at the back and leave from the front, and both are cheap.
/// Unlike a deque, an empty one holds no memory.
template <class Item>
class SortedRun {
 public:
  using value_type = Item;

  [[nodiscard]] Item* begin() { return items_.data() + head_; }
  [[nodiscard]] Item* end() { return items_.data() + items_.size(); }
  [[nodiscard]] const Item* begin() const { return items_.data() + head_; }
  [[nodiscard]] const Item* end() const { return items_.data() + items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - head_; }
  [[nodiscard]] bool empty() const { return items_.empty(); }

  /// The caller keeps the order. Like erase, it invalidates every pointer but the one that it returns.
  Item* insert(const Item* before, Item item) {
    return &*items_.insert(items_.begin() + (before - items_.data()), std::move(item));
  }

  /// Returns the item that followed them.
  Item* erase(Item* first, Item* last) {
    if (first != begin()) {
      const auto position = items_.begin() + (first - items_.data());
      items_.erase(position, position + (last - first));
      return first;
    }
    head_ += static_cast<std::size_t>(last - first);
    if (head_ * 2 >= items_.size()) {
      items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(head_));
      head_ = 0;
    }
    return begin();
  }

 private:
  std::vector<Item> items_;
  std::size_t head_ = 0;  ///< The items before it have left.
};

}  // namespace weir
