#include <algorithm>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/operators/typed/key_scope.hpp>

namespace weir::detail {

const std::string& KeyScope::key_layout(std::string_view state_name) const {
  if (key_layout_.empty()) {
    throw ConfigError(fmt::format(
        "the keyed state '{}' has no key here. Declare it in a map, filter, flat_map, process or window function that "
        "directly follows key_by, or use operator state.",
        state_name));
  }
  return key_layout_;
}

void KeyScope::add_table(EntryTable& table, bool expires) {
  tables_.push_back(&table);
  if (expires) expiring_.push_back(&table);
}

Timestamp KeyScope::expire(Timestamp now) {
  now_ = now;
  Timestamp next = max_timestamp;
  for (EntryTable* table : expiring_) {
    table->expire(now);
    next = std::min(next, table->next_expiry());
  }
  return next;
}

void KeyScope::hash_rows() {
  rows_.clear();
  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    const std::string_view bytes = encoded_.view().substr(start, end - start);
    rows_.push_back({bytes, hash_bytes(bytes)});
    start = end;
  }
  constexpr std::size_t cached_entries = 16384;
  large_.clear();
  for (EntryTable* table : tables_) {
    if (table->size() > cached_entries) large_.push_back(table);
  }
}

void KeyScope::refuse_access() {
  throw ConfigError(
      "keyed state was used while there is no current key. Use it for a keyed record, a timer or a window, "
      "and not in open, in close or for a broadcast record.");
}

}  // namespace weir::detail
