// Highway includes this file again for each instruction set, and picks one at run time.
#include <weir/connectors/formats/vector_scans.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weir/connectors/formats/vector_scans.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weir::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ByteLanes = hn::CappedTag<std::int8_t, scan_chunk_size>;

/// One bit for each byte of a chunk: whether it equals `byte`, or with `Below`, is less than it.
template <bool Below = false>
HWY_INLINE std::uint64_t chunk_bits(const char* chunk, char byte) {
  const ByteLanes lanes;
  const auto wanted = hn::Set(lanes, static_cast<std::int8_t>(byte));
  std::uint64_t all = 0;
  for (std::size_t i = 0; i < scan_chunk_size; i += hn::Lanes(lanes)) {
    const auto bytes = hn::LoadU(lanes, reinterpret_cast<const std::int8_t*>(chunk + i));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(lanes, Below ? hn::Lt(bytes, wanted) : hn::Eq(bytes, wanted),
                      reinterpret_cast<std::uint8_t*>(&bits));
    all |= bits << i;
  }
  return all;
}

/// Sets each bit that has an odd number of set bits at or below it.
HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

HWY_INLINE std::uint32_t take_lowest(std::uint64_t& bits) {
  const auto lowest = hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | (1ULL << 63));
  bits &= bits - 1;
  return static_cast<std::uint32_t>(lowest);
}

/// Writes positions in sixes whether or not there are that many, since a loop of the exact length would mispredict.
HWY_INLINE std::uint32_t* write_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  std::uint32_t* const end = out + hwy::PopCount(bits);
  do {
    out[0] = base + take_lowest(bits);
    out[1] = base + take_lowest(bits);
    out[2] = base + take_lowest(bits);
    out[3] = base + take_lowest(bits);
    out[4] = base + take_lowest(bits);
    out[5] = base + take_lowest(bits);
    out += 6;
  } while (bits != 0);
  return end;
}

void scan_chunks(const char* text, std::size_t end, const CsvDialect& dialect, CsvChunkScan& scan) {
  const CsvDialect bytes = dialect;
  const char quote = bytes.quote.value_or('"');
  const std::uint64_t quoting = bytes.quote ? ~0ULL : 0;
  const bool has_rare_bytes = bytes.escape || bytes.allows_comments;
  std::uint64_t in_quotes = scan.state == CsvState::quoted ? ~0ULL : 0;
  std::uint64_t after_separator = scan.state <= CsvState::field_start ? 1 : 0;
  std::uint64_t after_close = scan.state == CsvState::closed ? 1 : 0;
  std::uint64_t non_ascii = 0;
  std::uint32_t* out = scan.out;
  std::size_t lines = scan.lines;
  std::size_t at = scan.position;

  for (; at + scan_chunk_size <= end; at += scan_chunk_size) {
    const char* chunk = text + at;
    std::uint64_t newlines = chunk_bits(chunk, bytes.newline);
    std::uint64_t separators = newlines | chunk_bits(chunk, bytes.delimiter);
    const std::uint64_t quotes = chunk_bits(chunk, quote) & quoting;
    non_ascii |= chunk_bits<true>(chunk, 0);
    if (has_rare_bytes) {
      if (bytes.escape && chunk_bits(chunk, *bytes.escape) != 0) break;
      if (bytes.allows_comments && (chunk_bits(chunk, '#') != 0 || chunk[scan_chunk_size - 1] == ' ')) break;
    }
    if ((quotes | in_quotes | after_close) != 0) {
      const std::uint64_t inside = running_parity(quotes) ^ in_quotes;
      const std::uint64_t opens = quotes & inside;
      const std::uint64_t closes = quotes & ~inside;
      const std::uint64_t follows_close = closes << 1 | after_close;
      separators &= ~inside;
      newlines &= ~inside;
      const std::uint64_t stray = opens & ~(separators << 1 | after_separator | follows_close);
      if ((stray | (follows_close & ~(separators | opens | chunk_bits(chunk, '\r')))) != 0) break;
      scan.quotes = true;
      scan.doubled_quotes |= (opens & follows_close) != 0;
      in_quotes = 0 - (inside >> 63);
      after_close = closes >> 63;
    }
    after_separator = separators >> 63;
    lines += hwy::PopCount(newlines);
    out = write_positions(separators, static_cast<std::uint32_t>(at), out);
  }

  if (at == scan.position) return;
  if (after_separator != 0) {
    scan.state = text[at - 1] == bytes.newline ? CsvState::line_start : CsvState::field_start;
  } else if (in_quotes != 0) {
    scan.state = CsvState::quoted;
  } else {
    scan.state = after_close != 0 ? CsvState::closed : CsvState::unquoted;
  }
  scan.non_ascii = non_ascii != 0;
  scan.position = at;
  scan.lines = lines;
  scan.out = out;
}

bool mark_stops(const char* text, std::size_t chunks, std::uint64_t* stops) {
  std::uint64_t any_high = 0;
  for (std::size_t i = 0; i < chunks; ++i, text += scan_chunk_size) {
    const std::uint64_t high = chunk_bits<true>(text, 0);
    stops[i] = chunk_bits(text, '"') | chunk_bits(text, '\\') | (chunk_bits<true>(text, ' ') & ~high);
    any_high |= high;
  }
  return any_high != 0;
}

}  // namespace
}  // namespace weir::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weir {

HWY_EXPORT(scan_chunks);
HWY_EXPORT(mark_stops);

void scan_csv_chunks(const char* text, std::size_t end, const CsvDialect& dialect, CsvChunkScan& scan) {
  HWY_DYNAMIC_DISPATCH(scan_chunks)(text, end, dialect, scan);
}

bool mark_json_stops(const char* text, std::size_t chunks, std::uint64_t* stops) {
  return HWY_DYNAMIC_DISPATCH(mark_stops)(text, chunks, stops);
}

}  // namespace weir
#endif
