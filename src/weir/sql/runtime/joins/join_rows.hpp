#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weir/sql/runtime/joins/join.hpp>
#include <weir/table/row_codec.hpp>

namespace weir {

inline constexpr int left_input = 0;
inline constexpr int right_input = 1;

/// What a join keeps of one input.
struct JoinSide {
  JoinSide(const JoinSpec& spec, int side);

  /// Whether a row's key can equal any other, which a NULL under `=` rules out.
  [[nodiscard]] bool can_match(const ColumnBatch& batch, std::size_t row) const;
  [[nodiscard]] bool may_have_null_keys(const ColumnBatch& batch) const;
  /// For the tables that keep its rows.
  [[nodiscard]] std::string layout() const;

  JoinInput input;
  std::size_t first_column;             ///< Among the columns of both inputs.
  std::vector<std::size_t> stored;      ///< The input's columns that the output or the condition uses.
  std::vector<std::size_t> strict_key;  ///< The key columns that are compared with `=`.
  RowCodec codec;                       ///< Of the stored columns.
  bool emits_unmatched;                 ///< An outer side, or the left of an anti join.
  bool counts_partners;                 ///< That, or the left of a semi join.
};

using JoinSides = std::array<JoinSide, 2>;

/// Pairs of a row of the batch that has arrived and a packed row of the other input, to be made into columns.
class JoinRows {
 public:
  /// For padding, as is an empty packed row.
  static constexpr std::uint32_t no_row = std::numeric_limits<std::uint32_t>::max();

  explicit JoinRows(const JoinSides& sides) : sides_(sides) {}

  [[nodiscard]] std::size_t size() const { return arrived_.size(); }
  [[nodiscard]] std::uint32_t arrived(std::size_t pair) const { return arrived_[pair]; }

  /// The packed row must last until the pairs are cleared.
  void add(std::uint32_t arrived, std::string_view packed, RowKind kind = RowKind::insert) {
    arrived_.push_back(arrived);
    packed_.push_back(packed);
    kinds_.push_back(kind);
  }
  void clear();

  /// The given columns of the pairs, as a batch that owns its strings. `batch` came from `input`. Clears the pairs.
  [[nodiscard]] ColumnBatch take(int input, const ColumnBatch& batch, std::span<const std::size_t> columns);
  /// A batch as wide as both inputs, with only the given columns in place, which lasts as long as the packed rows.
  [[nodiscard]] ColumnBatch view(int input, const ColumnBatch& batch, std::span<const std::size_t> columns) const;

 private:
  [[nodiscard]] ColumnPtr arrived_column(int input, const ColumnBatch& batch, std::size_t column) const;
  [[nodiscard]] Column packed_column(int side, std::span<const std::string_view> rows, std::size_t column,
                                     RowCodec::Strings strings) const;
  [[nodiscard]] int side_of(std::size_t column) const { return column < sides_[1].first_column ? 0 : 1; }
  [[nodiscard]] DataType type_of(std::size_t column) const;
  void find_distinct_rows();

  const JoinSides& sides_;
  std::vector<std::uint32_t> arrived_;
  std::vector<std::string_view> packed_;
  std::vector<RowKind> kinds_;
  std::vector<std::string_view> distinct_;
  std::vector<std::uint32_t> distinct_index_;  ///< For each pair.
};

}  // namespace weir
