#pragma once

#include <string>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/table/text.hpp>

namespace weir {

/// A value as a member of a JSON aggregate.
inline void append_json_member(std::string& out, ValueView value, const DataType& type) {
  if (value.is_null()) {
    out += "null";
  } else if (type.is(TypeKind::boolean)) {
    out += value.as<bool>() ? "true" : "false";
  } else if (type.is_numeric()) {
    append_text(out, value, type);
  } else if (type.is_string()) {
    out += '"';
    for (const unsigned char c : value.as<std::string_view>()) {
      if (c == '"' || c == '\\') out += '\\';
      out += c < ' ' ? fmt::format("\\u{:04X}", c) : std::string(1, static_cast<char>(c));
    }
    out += '"';
  } else {
    throw DataError(fmt::format("JSON aggregates do not take {}.", type.name()));
  }
}

}  // namespace weir
