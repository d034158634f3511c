#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include <weir/core/errors.hpp>
#include <weir/table/nested.hpp>
#include <weir/table/order.hpp>

namespace weir {
namespace {

/// A map's entry, with its key as an element's bytes.
struct PackedEntry {
  std::string_view key;
  std::string_view value;
};

std::vector<PackedEntry> packed_entries(std::string_view packed) {
  std::vector<PackedEntry> entries;
  for (ElementReader reader(packed); !reader.done();) {
    const std::string_view key = reader.next_packed();
    entries.push_back({key, reader.next_packed()});
  }
  return entries;
}

}  // namespace

void append_element(std::string& packed, ValueView element) {
  if (element.is_null()) {
    packed += '\0';
    return;
  }
  visit_storage(element.storage(), [&]<class T>(T) {
    const T value = element.as<T>();
    if constexpr (std::is_same_v<T, std::string_view>) {
      const std::size_t begun = begin_bytes_element(packed);
      packed += value;
      end_bytes_element(packed, begun);
    } else {
      char bytes[1 + sizeof value] = {static_cast<char>(1 + static_cast<int>(storage_of<T>))};
      std::memcpy(bytes + 1, &value, sizeof value);
      packed.append(bytes, sizeof bytes);
    }
  });
}

std::size_t begin_bytes_element(std::string& packed) {
  constexpr char header[5] = {1 + static_cast<int>(Storage::bytes)};
  return packed.append(header, sizeof header).size();
}

void end_bytes_element(std::string& packed, std::size_t begun) {
  if (packed.size() - begun > std::numeric_limits<std::int32_t>::max()) {
    throw DataError("an element of an ARRAY, MAP or ROW is larger than 2 GB");
  }
  const auto size = static_cast<std::uint32_t>(packed.size() - begun);
  std::memcpy(packed.data() + begun - sizeof size, &size, sizeof size);
}

std::size_t count_elements(std::string_view packed) {
  std::size_t count = 0;
  for (ElementReader reader(packed); !reader.done(); reader.next()) ++count;
  return count;
}

ValueView element_at(std::string_view packed, std::size_t index) {
  ElementReader reader(packed);
  for (; index > 0 && !reader.done(); --index) reader.next();
  return reader.done() ? ValueView() : reader.next();
}

void remove_repeated_keys(std::string& packed) {
  std::vector<PackedEntry> entries = packed_entries(packed);
  std::vector<std::size_t> by_key(entries.size());
  std::iota(by_key.begin(), by_key.end(), 0);
  std::sort(by_key.begin(), by_key.end(),
            [&](std::size_t a, std::size_t b) { return std::pair(entries[a].key, a) < std::pair(entries[b].key, b); });
  bool repeated = false;
  for (std::size_t first = 0, next = 1; next < by_key.size(); ++next) {
    if (entries[by_key[first]].key == entries[by_key[next]].key) {
      entries[by_key[first]].value = std::exchange(entries[by_key[next]], {}).value;
      repeated = true;
    } else {
      first = next;
    }
  }
  if (!repeated) return;
  std::string distinct;
  for (const PackedEntry& entry : entries) distinct.append(entry.key).append(entry.value);
  packed = std::move(distinct);
}

bool needs_canonical_form(const DataType& type) {
  return type.is_floating() || type.is(TypeKind::map) || type.is(TypeKind::multiset) ||
         std::any_of(type.fields().begin(), type.fields().end(),
                     [](const Field& field) { return needs_canonical_form(field.type); });
}

std::string canonical_form(std::string_view packed, const DataType& type) {
  std::string out;
  ElementReader reader(packed);
  for (std::size_t i = 0; !reader.done(); ++i) {
    const DataType& inner = type.fields()[i % type.fields().size()].type;
    const ValueView element = reader.next();
    if (!element.is_null() && inner.is_nested()) {
      append_element(out, std::string_view(canonical_form(element.as<std::string_view>(), inner)));
    } else {
      append_element(out, !element.is_null() && inner.is_floating() ? canonical(element.as<double>()) : element);
    }
  }
  if (type.is(TypeKind::array) || type.is(TypeKind::row)) return out;
  std::vector<PackedEntry> entries = packed_entries(out);
  std::sort(entries.begin(), entries.end(), [](const PackedEntry& a, const PackedEntry& b) { return a.key < b.key; });
  std::string sorted;
  for (const PackedEntry& entry : entries) sorted.append(entry.key).append(entry.value);
  return sorted;
}

}  // namespace weir
