#include <algorithm>

#include <utf8proc.h>

#include <weir/core/key_groups.hpp>

namespace weir {

std::int32_t java_hash_code(std::string_view text) {
  std::uint32_t hash = 0;
  const auto* at = reinterpret_cast<const std::uint8_t*>(text.data());
  for (const std::uint8_t* end = at + text.size(); at != end;) {
    std::int32_t code_point = 0;
    const auto length = *at < 0x80 ? 0 : utf8proc_iterate(at, end - at, &code_point);
    if (length <= 0) {
      hash = 31 * hash + *at++;
      continue;
    }
    at += length;
    auto unit = static_cast<std::uint32_t>(code_point);
    if (unit > 0xFFFF) {  // A surrogate pair.
      hash = 31 * hash + 0xD7C0 + (unit >> 10);
      unit = 0xDC00 + (unit & 0x3FF);
    }
    hash = 31 * hash + unit;
  }
  return static_cast<std::int32_t>(hash);
}

int default_max_parallelism(int parallelism) {
  const auto wanted = std::bit_ceil(static_cast<std::uint64_t>(parallelism) * 3 / 2);
  return static_cast<int>(std::clamp<std::uint64_t>(wanted, 128, max_key_groups));
}

}  // namespace weir
