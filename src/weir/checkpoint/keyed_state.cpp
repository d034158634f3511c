#include <weir/checkpoint/keyed_state.hpp>

namespace weir {

KeyedState::KeyedState(std::string name, std::string layout, TableOptions options)
    : name_(std::move(name)), layout_(std::move(layout)), options_(options) {
  if (options.payload_bytes != 0) layout_ += " + " + std::to_string(options.payload_bytes) + " bytes";
}

std::optional<std::int64_t> KeyedState::first(std::int64_t from) const {
  const auto found = slices_.lower_bound(from);
  return found == slices_.end() ? std::nullopt : std::optional(found->first);
}

EntryTable& KeyedState::entries_at(std::int64_t slice) {
  std::shared_ptr<TrackedTable>& tracked = slices_[slice];
  if (!tracked) tracked = std::make_shared<TrackedTable>(TrackedTable{.table = make_table()});
  return *tracked->table;
}

}  // namespace weir
