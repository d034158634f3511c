#include <algorithm>
#include <bit>
#include <cstring>

#include <weir/connectors/formats/json/json_shape.hpp>
#include <weir/connectors/formats/vector_scans.hpp>
#include <weir/connectors/formats/word_parsers.hpp>

namespace weir {
namespace {

inline bool is_short_digits(std::string_view token) {
  std::uint64_t faults = 0;
  if (token.size() - 1 >= 8) return false;
  words::digits_before(token.data() + token.size(), token.size(), faults);
  return faults == 0;
}

}  // namespace

bool is_json_literal(std::string_view token) {
  const auto is_numeric = [](char c) {
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || (c | 0x20) == 'e';
  };
  if (!token.empty() && token.front() <= '9' && std::ranges::all_of(token, is_numeric)) return true;
  return token == "null" || token == "true" || token == "false" || token == "NaN" || token == "Infinity" ||
         token == "-Infinity";
}

JsonShape::JsonShape(const Schema& schema, const std::vector<std::size_t>& columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    column_of_.emplace(schema[columns[i]].name, i);
    has_nested_columns_ |= schema[columns[i]].type.is_nested();
  }
}

void JsonShape::offer(std::string_view line) {
  // Ever more rarely, so that lines with no common shape lose little.
  const bool is_due = std::has_single_bit(++misses_) && (gaps_.empty() || misses_ > 2);
  if (is_due && !has_nested_columns_) gaps_ = gaps_of(line);
}

std::vector<JsonShape::Gap> JsonShape::gaps_of(std::string_view line) const {
  constexpr std::size_t npos = std::string_view::npos;
  if (line.size() > window_size / 4 || !line.starts_with('{') || !line.ends_with('\n') || line.find('\\') != npos)
    return {};
  std::vector<Gap> gaps;
  for (std::size_t at = 0; at < line.size();) {
    Gap& gap = gaps.emplace_back();
    std::size_t value = line.size();
    std::size_t value_end = line.size();
    if (const std::size_t key = line.find('"', at); key != npos) {
      const std::size_t key_end = line.find('"', key + 1);
      value = line.find_first_not_of(" :", key_end + 1);
      if (value == npos || line[value] == '{' || line[value] == '[' || line[value] < ' ') return {};
      value_end = line[value] == '"' ? line.find('"', value + 1) + 1 : line.find_first_of(" ,}", value);
      if (value_end <= value || value_end == npos) return {};
      const auto column = column_of_.find(line.substr(key + 1, key_end - key - 1));
      if (column != column_of_.end()) gap.column = column->second;
    }
    gap.text = line.substr(at, value - at);
    gap.first_stop = gap.text.find_first_of("\"\t\r\n");
    const std::size_t front = std::min(gap.text.size(), sizeof gap.front);
    std::memcpy(gap.front.data(), gap.text.data(), front);
    std::memset(gap.mask.data(), 0xFF, front);
    at = value_end;
  }
  return gaps;
}

void JsonShape::move_window(std::string_view rest) {
  window_ = rest.substr(0, window_size);
  const std::size_t whole = window_.size() / scan_chunk_size;
  stops_.resize(window_size / scan_chunk_size + 3);
  // The last chunk may reach into the block's padding.
  window_is_ascii_ = !mark_json_stops(window_.data(), whole + 1, stops_.data());
  stops_[whole] |= ~std::uint64_t{0} << window_.size() % scan_chunk_size;
  stops_[whole + 1] = ~std::uint64_t{0};
}

inline std::size_t JsonShape::next_stop(std::size_t at) const {
  const char* bits = reinterpret_cast<const char*>(stops_.data());
  // Two loads cover most values, whose lengths would mislead the branch of a loop.
  for (;; at += 112) {
    const std::uint64_t near = (words::load(bits + at / 8) >> at % 8) & (~std::uint64_t{0} >> 8);
    const std::uint64_t far = (words::load(bits + at / 8 + 7) >> at % 8) & (~std::uint64_t{0} >> 8);
    const std::size_t is_far = near == 0 ? SIZE_MAX : 0;
    if ((near | far) != 0) return at + (is_far & 56) + __builtin_ctzll(near | (far & is_far));
  }
}

inline std::size_t JsonShape::match(std::size_t at, std::string_view* cells) const {
  const char* const text = window_.data();
  const std::size_t size = window_.size();
  const Gap* const last = &gaps_.back();
  for (const Gap* gap = gaps_.data();; ++gap) {
    const std::size_t length = gap->text.size();
    const std::uint64_t differs = ((words::load(text + at) & gap->mask[0]) ^ gap->front[0]) |
                                  ((words::load(text + at + 8) & gap->mask[1]) ^ gap->front[1]);
    if (differs != 0 || at + length > size) return 0;
    if (length > sizeof gap->front && std::string_view(text + at, length) != gap->text) return 0;
    at += length;
    if (gap == last) return at;

    std::string_view cell;
    if (text[at] == '"') {
      const std::size_t end = next_stop(at + 1);
      if (end >= size || text[end] != '"') return 0;
      cell = {text + at + 1, end - at - 1};
      at = end + 1;
    } else {
      // The next stop is in the next gap, at a known distance from the value's end.
      const std::size_t length_of_token = next_stop(at) - at - gap[1].first_stop;
      if (length_of_token > size) return 0;
      cell = {text + at, length_of_token};
      at += length_of_token;
      if (!is_short_digits(cell)) {
        if (!is_json_literal(cell)) return 0;
        if (cell.front() == 'n') cell = {};
      }
    }
    if (gap->column != unused) cells[gap->column] = cell;
  }
}

std::size_t JsonShape::read_lines(std::string_view& rest, std::size_t max_lines, JsonRows& rows) {
  std::size_t lines = 0;
  for (; lines < max_lines && !gaps_.empty() && !rest.empty(); ++lines) {
    std::size_t at = window_.empty() ? 0 : rest.data() - window_.data();
    if (window_.empty() || (at + window_size / 4 > window_.size() && at + rest.size() > window_.size())) {
      move_window(rest);
      at = 0;
    }
    const std::size_t end = match(at, rows.prepare(rows.count));
    if (end == 0 || (!window_is_ascii_ && !is_valid_utf8(rest.substr(0, end - at)))) break;
    rows.records[rows.count++] = rest.substr(0, end - at);
    rest.remove_prefix(end - at);
  }
  if (lines > 0) misses_ = 0;
  return lines;
}

}  // namespace weir
