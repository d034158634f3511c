#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <weir/sql/runtime/rows/row_bag.hpp>

namespace weir::testing {

TEST_CASE("a bag holds what a list would, through removals, expiry and storing") {
  std::mt19937 random(7);
  RowBag bag;
  std::deque<std::pair<std::string, Timestamp>> list;
  for (Timestamp now = 0; now < 6000; ++now) {
    const bool growing = now % 2000 < 1000;
    if (random() % 4 < (growing ? 3 : 1)) {
      list.emplace_back(std::to_string(now) + std::string(random() % 40, 'x'), now);
      bag.add(list.back().first, 0, now);
    } else if (!list.empty()) {
      const auto row = list.begin() + static_cast<std::ptrdiff_t>(random() % list.size());
      REQUIRE(bag.remove(row->first));
      REQUIRE_FALSE(bag.remove(row->first));
      list.erase(row);
    }
    bag.remove_before(now - 700);
    while (!list.empty() && list.front().second < now - 700) list.pop_front();
    REQUIRE(bag.empty() == list.empty());
    if (now % 250 != 0) continue;
    decltype(list) held;
    from_bytes<RowBag>(to_bytes(bag)).for_each([&](const BagRecord& record, std::uint32_t /*offset*/) {
      held.emplace_back(record.row(), record.time());
    });
    REQUIRE(held == list);
  }
}

}  // namespace weir::testing
