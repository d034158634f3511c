#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weir/core/keys.hpp>
#include <weir/operators/partitioning.hpp>
#include <weir/operators/typed/collector.hpp>

namespace weir::detail {

/// The key selector of a stream that has none.
struct Unkeyed {};

/// The key selector of windows over a whole stream.
struct SingleKey {
  std::int8_t operator()(const auto& /*record*/) const { return 0; }
};

template <class Selector, class T>
using Selected = std::invoke_result_t<const Selector&, const T&>;

template <class K>
struct Owning {
  using Type = std::conditional_t<std::is_convertible_v<K, std::string_view>, std::string, K>;
};

/// State outlives records, so a view is kept as a string, and the references of `std::tie` as values.
template <class K>
using Owned = typename Owning<std::remove_cvref_t<K>>::Type;

template <class... Parts>
struct Owning<std::tuple<Parts...>> {
  using Type = std::tuple<Owned<Parts>...>;
};

template <class First, class Second>
struct Owning<std::pair<First, Second>> {
  using Type = std::pair<Owned<First>, Owned<Second>>;
};

template <class Selector, class T>
using KeyOf = Owned<Selected<Selector, T>>;

/// A key, or a reference to one inside the record.
template <class Selector, class T>
decltype(auto) select_key(const Selector& selector, const T& record) {
  if constexpr (std::is_same_v<KeyOf<Selector, T>, std::remove_cvref_t<Selected<Selector, T>>>) {
    return std::invoke(selector, record);
  } else {
    return KeyOf<Selector, T>(std::invoke(selector, record));
  }
}

template <class T, class Selector>
[[nodiscard]] Partitioning partition_by_key(Selector selector) {
  return {ShipStrategy::hash, [selector](const Batch& batch, int /*consumers*/, std::span<std::int32_t> codes) {
            const std::vector<T>& records = records_of<T>(batch).records;
            for (std::size_t row = 0; row < codes.size(); ++row) {
              codes[row] = key_hash_code(select_key(selector, records[row]));
            }
          }};
}

/// The keys of one batch, with their hashes, so that lookups can be fetched ahead.
template <class T, class Selector>
class BatchKeys {
 public:
  using Key = KeyOf<Selector, T>;

  explicit BatchKeys(Selector selector) : selector_(std::move(selector)) {}

  void load(const std::vector<T>& records) {
    records_ = records.data();
    if constexpr (keeps_keys) {
      keys_.clear();
      for (const T& record : records) keys_.push_back(select_key(selector_, record));
    }
    hashes_.resize(records.size());
    for (std::size_t row = 0; row < records.size(); ++row) hashes_[row] = hash_key<Key>(key(row));
  }

  [[nodiscard]] decltype(auto) key(std::size_t row) const {
    if constexpr (keeps_keys) {
      return keys_[row];
    } else {
      return select_key(selector_, records_[row]);
    }
  }
  [[nodiscard]] std::uint64_t hash(std::size_t row) const { return hashes_[row]; }

  /// Calls `visit(row, id)` for the rows from `begin` up to `end`, with their key's entry or no_entry.
  [[gnu::always_inline]] void look_up(const auto& table, std::size_t begin, std::size_t end, auto&& visit) const {
    const auto hashes = std::span(hashes_).subspan(begin, end - begin);
    table.for_each_prefetched(hashes,
                              [&](std::size_t at) { visit(begin + at, table.find(key(begin + at), hashes[at])); });
  }

 private:
  /// Others are cheaper to select again.
  static constexpr bool keeps_keys =
      !std::is_trivially_copyable_v<Key> &&
      !std::is_reference_v<decltype(select_key(std::declval<const Selector&>(), std::declval<const T&>()))>;

  Selector selector_;
  const T* records_ = nullptr;
  std::vector<Key> keys_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace weir::detail
