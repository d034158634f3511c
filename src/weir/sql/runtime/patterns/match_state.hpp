#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <weir/core/serde.hpp>
#include <weir/core/time.hpp>

namespace weir {

/// A match, whole or partial. A pattern is a sequence, so each variable has a run of adjacent rows.
struct MatchPath {
  /// Positions among the partition's rows: the first of a variable, or of all, and the one past its last.
  [[nodiscard]] std::pair<std::size_t, std::size_t> rows_of(std::optional<std::size_t> variable) const {
    if (!variable) return {start, start + ends.back()};
    if (*variable >= ends.size()) return {start, start};
    return {start + (*variable == 0 ? 0 : ends[*variable - 1]), start + ends[*variable]};
  }
  /// The variable of the last row.
  [[nodiscard]] std::size_t variable() const { return ends.size() - 1; }
  [[nodiscard]] std::size_t repetitions() const { return ends.back() - (ends.size() > 1 ? ends[ends.size() - 2] : 0); }

  std::size_t start = 0;
  boost::container::small_vector<std::uint32_t, 6> ends;  ///< For each variable so far, counted from `start`.
};

/// What MATCH_RECOGNIZE remembers of one partition.
struct MatchPartition {
  struct Row {
    Timestamp time = 0;
    std::string packed;
  };

  [[nodiscard]] bool idle() const { return partial.empty() && waiting.empty(); }
  [[nodiscard]] std::size_t heap_bytes() const {
    return weir::heap_bytes(rows) + (partial.size() + waiting.size()) * sizeof(MatchPath);
  }

  std::vector<Row> rows;
  std::vector<MatchPath> partial;
  /// Whole matches, by start. One waits while a partial match that started earlier might still overrule it.
  std::vector<MatchPath> waiting;
  mutable Timestamp due = max_timestamp;  ///< For a DueQueue; not stored.
};

template <>
struct Serde<MatchPath> {
  static void write(ByteWriter& out, const MatchPath& path) {
    out.varint(path.start);
    out.varint(path.ends.size());
    for (const std::uint32_t end : path.ends) out.varint(end);
  }
  static MatchPath read(ByteReader& in) {
    MatchPath path{.start = in.varint()};
    path.ends.resize(in.count());
    for (std::uint32_t& end : path.ends) end = in.varint();
    return path;
  }
  static std::string layout() { return "match"; }
};

template <>
struct Serde<MatchPartition> {
  static void write(ByteWriter& out, const MatchPartition& partition) {
    serialize(out, partition.rows);
    serialize(out, partition.partial);
    serialize(out, partition.waiting);
  }
  static MatchPartition read(ByteReader& in) {
    return {deserialize<std::vector<MatchPartition::Row>>(in), deserialize<std::vector<MatchPath>>(in),
            deserialize<std::vector<MatchPath>>(in)};
  }
  static std::string layout() { return "matches"; }
};

/// A match in its partition.
struct MatchRef {
  MatchPartition* partition;
  MatchPath path;
  std::uint32_t row;  ///< Of the batch: the one being tried, or the one that let the match out.
};

}  // namespace weir
