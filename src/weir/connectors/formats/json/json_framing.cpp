#include <algorithm>
#include <utility>

#include <weir/connectors/files/file_decoder.hpp>
#include <weir/connectors/formats/json/json_framing.hpp>
#include <weir/connectors/formats/notation.hpp>

namespace weir {
namespace {

/// The length of the object that `text` starts with, or 0 if it does not end there.
std::size_t object_length(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (in_string) {
      i += byte == '\\' ? 1 : 0;
      in_string = byte != '"' && byte != '\n';
    } else if (byte == '"') {
      in_string = true;
    } else if (byte == '{') {
      ++depth;
    } else if (byte == '}' && --depth == 0) {
      return i + 1;
    }
  }
  return 0;
}

}  // namespace

JsonLayout read_json_layout(BlockReader& file) {
  file.skip_byte_order_mark();
  const std::string_view head = trim_blanks(file.block().text);
  if (head.starts_with('[')) {
    const std::string_view inside = trim_blanks(head.substr(1));
    if (inside.starts_with('{') || inside.starts_with(']')) return JsonLayout::array;
  }
  if (!head.starts_with('{')) return JsonLayout::lines;
  // A first line that was cut short is not the start of a longer object, since that object never ends.
  const std::string_view line = trim_blanks(head.substr(0, head.find('\n')));
  const std::size_t length = object_length(head);
  const bool is_followed =
      length > 0 && length < line.size() && line.find_first_not_of(", \t\r", length) == line.find('{', length);
  return line == "{" || length > line.size() || is_followed ? JsonLayout::values : JsonLayout::lines;
}

std::optional<std::string_view> take_json_record(std::string_view& rest, JsonLayout layout, bool is_last) {
  if (layout == JsonLayout::lines) {
    const auto line = take_line(rest, is_last);
    return line ? std::optional(trim_blanks(*line)) : std::nullopt;
  }
  const std::size_t start = std::min(rest.find_first_not_of(" \t\r\n,[]"), rest.size());
  if (start == rest.size()) {
    if (rest.empty()) return std::nullopt;
    rest.remove_prefix(start);
    return rest;
  }
  std::string_view record = rest.substr(start);
  const std::size_t length = record.starts_with('{') ? object_length(record) : 0;
  if (length > 0) {
    rest = record.substr(length);
    return record.substr(0, length);
  }
  if (record.starts_with('{') && !is_last) return std::nullopt;
  // What is no whole object goes a line at a time, for the parser to refuse; an object that never ends takes the rest.
  std::string_view after = record;
  const auto line = record.starts_with('{') ? std::optional(std::exchange(after, record.substr(record.size())))
                                            : take_line(after, is_last);
  if (line) rest = after;
  return line;
}

}  // namespace weir
