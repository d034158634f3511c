#pragma once

#include <cstddef>
#include <cstdint>

#include <weir/connectors/formats/csv/csv_index.hpp>

// The readers' loops over vectors, built for several instruction sets. They share a file because Highway allows one
// such file in a translation unit.
namespace weir {

constexpr std::size_t scan_chunk_size = 64;

/// A scan in progress, as the vector code takes it and leaves it.
struct CsvChunkScan {
  std::size_t position = 0;
  std::uint32_t* out = nullptr;  ///< Has room for one entry for each byte, and a chunk more.
  std::size_t lines = 0;
  CsvState state = CsvState::line_start;  ///< No later than `closed`.
  bool quotes = false;
  bool doubled_quotes = false;
  bool non_ascii = false;
};

/// Scans whole chunks up to `end`. Stops before a chunk that must be read byte by byte: one with an escape
/// character, a possible comment, or a quote that neither opens nor closes a field.
void scan_csv_chunks(const char* text, std::size_t end, const CsvDialect& dialect, CsvChunkScan& scan);

/// Sets a bit in `stops`, one word to a chunk, for each quote, backslash and control character. Returns whether any
/// byte is not ASCII.
bool mark_json_stops(const char* text, std::size_t chunks, std::uint64_t* stops);

}  // namespace weir
