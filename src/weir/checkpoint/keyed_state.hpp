#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/checkpoint/keyed_table.hpp>

namespace weir {

/// A table with what checkpoints hold of it.
struct TrackedTable {
  struct History;
  std::unique_ptr<EntryTable> table;
  std::shared_ptr<History> history;
};

/// One named keyed state: a table for each slice, which is any number that the operator likes, such as a window's end.
class KeyedState {
 public:
  using Slices = std::map<std::int64_t, std::shared_ptr<TrackedTable>>;

  KeyedState(std::string name, std::string layout, TableOptions options);
  virtual ~KeyedState() = default;

  [[nodiscard]] bool empty() const { return slices_.empty(); }
  /// The least slice that is not below `from`.
  [[nodiscard]] std::optional<std::int64_t> first(std::int64_t from = min_timestamp) const;
  /// Frees a slice's entries in one step.
  void drop(std::int64_t slice) { slices_.erase(slice); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& layout() const { return layout_; }
  [[nodiscard]] const TableOptions& options() const { return options_; }
  [[nodiscard]] const Slices& slices() const { return slices_; }
  [[nodiscard]] EntryTable& entries_at(std::int64_t slice);

 private:
  [[nodiscard]] virtual std::unique_ptr<EntryTable> make_table() const = 0;

  std::string name_;
  std::string layout_;
  TableOptions options_;
  Slices slices_;
};

/// A KeyedTable for each window or slice of time. A table lasts until it is dropped, and an empty one is restored as
/// absent. Finding one walks a tree, so keep the pointer while the slice stays the same.
template <class K, class V, class Codec = DefaultCodec<K, V>>
class SlicedTable final : public KeyedState {
 public:
  using Table = KeyedTable<K, V, Codec>;

  SlicedTable(std::string name, TableOptions options, Codec codec)
      : KeyedState(std::move(name), codec.layout(), options), codec_(std::move(codec)) {}

  /// Makes it if it is absent.
  [[nodiscard]] Table& at(std::int64_t slice) { return static_cast<Table&>(entries_at(slice)); }
  [[nodiscard]] Table* find(std::int64_t slice) const {
    const auto found = slices().find(slice);
    return found == slices().end() ? nullptr : static_cast<Table*>(found->second->table.get());
  }

 private:
  [[nodiscard]] std::unique_ptr<EntryTable> make_table() const override {
    return std::make_unique<Table>(options(), codec_);
  }

  Codec codec_;
};

}  // namespace weir
