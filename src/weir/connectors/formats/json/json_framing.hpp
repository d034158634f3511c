#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <weir/connectors/files/block_reader.hpp>

namespace weir {

/// How a file's records are set apart.
enum class JsonLayout : std::uint8_t {
  lines,
  values,  ///< Objects, or arrays of them, one after another over any number of lines.
  array,
};

/// Decides from the file's head, and leaves it at its first record.
[[nodiscard]] JsonLayout read_json_layout(BlockReader& file);

/// Takes the next record off `rest`, without checking its syntax. It is empty for a stretch that holds none, and
/// nothing if the record may go on in a later block.
[[nodiscard]] std::optional<std::string_view> take_json_record(std::string_view& rest, JsonLayout layout, bool is_last);

}  // namespace weir
