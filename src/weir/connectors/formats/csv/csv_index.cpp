#include <algorithm>

#include <weir/connectors/formats/csv/csv_index.hpp>
#include <weir/connectors/formats/vector_scans.hpp>

namespace weir {

bool CsvIndex::scan(std::string_view text, std::size_t max_lines, CsvState start) {
  constexpr std::size_t segment_size = 4096;
  findings_ = {};
  state_ = start;
  lines_ = 0;
  count_ = 1;
  std::size_t at = 0;
  do {
    const std::size_t room = count_ + segment_size + scan_chunk_size;
    if (separators_.size() < room) separators_.resize(2 * room, ~0U);
    const std::size_t end = std::min(text.size(), at + segment_size);
    scan_segment(text, at, end);
    at = end;
  } while (at < text.size() && lines_ < max_lines);
  return at == text.size();
}

void CsvIndex::add_line_end(std::uint32_t position) {
  separators_[count_++] = position;
  ++lines_;
}

void CsvIndex::scan_segment(std::string_view text, std::size_t from, std::size_t to) {
  while (from < to) {
    if (state_ <= CsvState::closed) {
      CsvChunkScan chunks{.position = from, .out = separators_.data() + count_, .lines = lines_, .state = state_};
      scan_csv_chunks(text.data(), to, dialect_, chunks);
      from = chunks.position;
      count_ = chunks.out - separators_.data();
      lines_ = chunks.lines;
      state_ = chunks.state;
      findings_.quotes |= chunks.quotes;
      findings_.escapes |= chunks.doubled_quotes;
      findings_.non_ascii |= chunks.non_ascii;
    }
    const std::size_t end = std::min(to, from + scan_chunk_size);
    scan_bytes(text, from, end);
    from = end;
  }
}

void CsvIndex::scan_bytes(std::string_view text, std::size_t from, std::size_t to) {
  for (std::size_t at = from; at < to; ++at) {
    findings_.non_ascii |= static_cast<unsigned char>(text[at]) >= 0x80;
    state_ = step(text[at], static_cast<std::uint32_t>(at));
  }
}

CsvState CsvIndex::step(char byte, std::uint32_t position) {
  using enum CsvState;
  if (state_ == escaped_quoted) return quoted;
  if (state_ == escaped_unquoted) return unquoted;
  if (state_ == comment && byte != dialect_.newline) return comment;
  if (byte == dialect_.escape) {
    findings_.escapes = true;
    return state_ == quoted ? escaped_quoted : escaped_unquoted;
  }
  if (state_ == quoted) return byte == dialect_.quote ? closed : quoted;
  if (byte == dialect_.newline) {
    add_line_end(position);
    return line_start;
  }
  if (byte == dialect_.delimiter) {
    separators_[count_++] = position;
    return field_start;
  }
  if (byte == dialect_.quote && (state_ <= field_start || state_ == closed)) {
    findings_.quotes = true;
    findings_.escapes |= state_ == closed;
    return quoted;
  }
  if (dialect_.allows_comments && (state_ == line_start || state_ == indented)) {
    findings_.comments |= byte == '#';
    if (byte == '#' || byte == ' ') return byte == '#' ? comment : indented;
  }
  if (state_ == closed || state_ == padded) {
    if (byte == ' ' || byte == '\t') return padded;
    if (byte != '\r') findings_.misquoted.push_back(position);
  }
  return unquoted;
}

}  // namespace weir
