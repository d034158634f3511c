#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <weir/table/value.hpp>

// An ARRAY, MAP, MULTISET or ROW is one string of bytes, so shuffles, keys and state treat it as they treat text.
// The string is its elements one after another; a MAP or MULTISET alternates keys and values (or counts), and its keys
// are distinct. An element is a tag (0 for NULL, else 1 + its Storage), then its bits, or a 32-bit size and its bytes.

namespace weir {

/// Adds an element to the end of a packed value.
void append_element(std::string& packed, ValueView element);
/// Add an element of `Storage::bytes` in place: call `begin`, append its content, then pass `begin`'s result to `end`.
[[nodiscard]] std::size_t begin_bytes_element(std::string& packed);
void end_bytes_element(std::string& packed, std::size_t begun);

/// Reads the elements of a packed value in order. They view its bytes.
class ElementReader {
 public:
  explicit ElementReader(std::string_view packed) : rest_(packed) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  /// Requires `!done()`.
  ValueView next() {
    const auto tag = take<std::uint8_t>();
    if (tag == 0) return {};
    return visit_storage(static_cast<Storage>(tag - 1), [this]<class T>(T) { return ValueView(take<T>()); });
  }
  /// The next element's own bytes, tag included, ready to be appended to another packed value.
  std::string_view next_packed() {
    const char* start = rest_.data();
    next();
    return {start, static_cast<std::size_t>(rest_.data() - start)};
  }

 private:
  template <class T>
  T take() {
    T value;
    if constexpr (std::is_same_v<T, std::string_view>) {
      const auto size = take<std::uint32_t>();
      value = {rest_.data(), size};
      rest_.remove_prefix(size);
    } else {
      std::memcpy(&value, rest_.data(), sizeof value);
      rest_.remove_prefix(sizeof value);
    }
    return value;
  }

  std::string_view rest_;
};

/// Keys and values each count as one.
[[nodiscard]] std::size_t count_elements(std::string_view packed);
/// Counts from 0. NULL past the end.
[[nodiscard]] ValueView element_at(std::string_view packed, std::size_t index);
/// Rewrites a MAP whose keys may repeat so that each keeps its first place and its last value.
void remove_repeated_keys(std::string& packed);

/// Whether equal values of the type may have different bytes, as they may with doubles or maps inside.
[[nodiscard]] bool needs_canonical_form(const DataType& type);
/// The same bytes for all nested values that are equal.
[[nodiscard]] std::string canonical_form(std::string_view packed, const DataType& type);

}  // namespace weir
