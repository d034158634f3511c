#pragma once

#include <memory>
#include <string>
#include <vector>

#include <weir/checkpoint/keyed_state.hpp>
#include <weir/checkpoint/snapshot.hpp>
#include <weir/core/services.hpp>

namespace weir {

/// All the state of one operator in one subtask. The operator declares each piece in `open`, under a name of its own,
/// and gets it back filled with what was restored. The pieces are destroyed, last first, before the operator is.
class OperatorState {
 public:
  struct Owner {
    std::string operator_name;
    KeyGroupRange key_groups;
    /// Whether stored state that is not declared, or has another layout, is dropped instead of being an error.
    bool may_drop_state = false;
  };

  OperatorState(Owner owner, Services services, SubtaskState restored = {});
  OperatorState(const OperatorState&) = delete;
  OperatorState& operator=(const OperatorState&) = delete;
  ~OperatorState();

  template <class K, class V, class Codec = DefaultCodec<K, V>>
  [[nodiscard]] KeyedTable<K, V, Codec>& keyed(std::string name, TableOptions options = {}, Codec codec = {}) {
    return sliced<K, V, Codec>(std::move(name), options, std::move(codec)).at(0);
  }

  template <class K, class V, class Codec = DefaultCodec<K, V>>
  [[nodiscard]] SlicedTable<K, V, Codec>& sliced(std::string name, TableOptions options = {}, Codec codec = {}) {
    using Sliced = SlicedTable<K, V, Codec>;
    return static_cast<Sliced&>(declare(std::make_unique<Sliced>(std::move(name), options, std::move(codec))));
  }

  /// State without a key: any standard container, a map too. It is stored whole at each barrier, so keep it small.
  template <class Container>
  [[nodiscard]] Container& container(std::string name, Redistribution redistribution) {
    using Item = typename Container::value_type;
    auto list = std::make_unique<ListOf<Container>>();
    Container& items = list->items;
    list->description = {std::move(name), Serde<Item>::layout(), redistribution, {}};
    for (const Bytes& item : declare(std::move(list))) items.insert(items.end(), from_bytes<Item>(item));
    return items;
  }

  template <class T>
  [[nodiscard]] std::vector<T>& list(std::string name, Redistribution redistribution = Redistribution::split) {
    return container<std::vector<T>>(std::move(name), redistribution);
  }

  // For the subtask.
  /// Throws RestoreError if restored state was not declared.
  void finish_restoring();
  [[nodiscard]] std::vector<ListStateSnapshot> snapshot_lists() const;
  [[nodiscard]] const std::vector<std::unique_ptr<KeyedState>>& keyed_states() const { return keyed_; }
  /// An estimate, of the keyed state.
  [[nodiscard]] std::size_t memory_bytes() const;

 private:
  struct List {
    virtual ~List() = default;
    [[nodiscard]] virtual std::vector<Bytes> write() const = 0;
    ListStateSnapshot description;
  };
  template <class Container>
  struct ListOf final : List {
    [[nodiscard]] std::vector<Bytes> write() const override {
      std::vector<Bytes> written;
      written.reserve(items.size());
      for (const auto& item : items) written.push_back(to_bytes<typename Container::value_type>(item));
      return written;
    }
    Container items;
  };

  KeyedState& declare(std::unique_ptr<KeyedState> state);
  /// Returns the restored items.
  std::vector<Bytes> declare(std::unique_ptr<List> list);
  void claim_name(const std::string& name) const;
  [[nodiscard]] bool fits(const std::string& name, const std::string& stored, const std::string& declared) const;
  void refuse_or_drop(const std::string& problem) const;

  Owner owner_;
  Services services_;
  SubtaskState restored_;
  std::vector<std::unique_ptr<KeyedState>> keyed_;
  std::vector<std::unique_ptr<List>> lists_;
};

}  // namespace weir
