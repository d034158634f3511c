#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <weir/table/value.hpp>

// JSON as SQL's functions write it: without blanks, with the keys of objects sorted, and numbers as Java's BigDecimal
// spells them.

namespace weir {

struct JsonNode;

/// A SQL value, as JSON_STRING gives it; `null` for NULL.
void append_json(std::string& out, ValueView value, const DataType& type);
void append_json(std::string& out, const JsonNode& node);
/// With `ascii`, slashes and all characters beyond ASCII are escaped too.
void append_json_string(std::string& out, std::string_view text, bool ascii = false);
/// `text` is a valid number of JSON.
void append_json_number(std::string& out, std::string_view text);

/// An object of pairs of a key and a value, which `append_value` writes. A repeated key keeps its last value.
template <class Members, class AppendValue>
void append_json_members(std::string& out, Members& members, AppendValue append_value) {
  const auto by_key = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(members.begin(), members.end(), by_key)) std::stable_sort(members.begin(), members.end(), by_key);
  out += '{';
  for (auto member = members.begin(); member != members.end(); ++member) {
    const bool last = member + 1 == members.end();
    if (!last && member[1].first == member->first) continue;
    append_json_string(out, member->first);
    out += ':';
    append_value(member->second);
    if (!last) out += ',';
  }
  out += '}';
}

}  // namespace weir
