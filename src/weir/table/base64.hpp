#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Appends `bytes` in the standard alphabet, with padding.
void append_base64(std::string& out, std::string_view bytes);
/// Appends what `text` encodes; its padding may be left out. False if it is malformed.
[[nodiscard]] bool decode_base64(std::string& out, std::string_view text);

}  // namespace weir
