#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <weir/table/row_codec.hpp>

namespace weir {

/// Turns packed rows into a batch. Each is copied once as it is added, and the batch's strings view the copies.
class RowOutput {
 public:
  /// With `ranked`, a last column holds each row's rank.
  explicit RowOutput(std::vector<DataType> types, bool ranked = false) : codec_(std::move(types)), ranked_(ranked) {}

  [[nodiscard]] const RowCodec& codec() const { return codec_; }
  [[nodiscard]] std::size_t size() const { return kinds_.size(); }
  /// Whether two packed rows have the same values in these columns.
  [[nodiscard]] bool same_in(const std::vector<std::size_t>& columns, std::string_view left,
                             std::string_view right) const;

  void add(RowKind kind, std::string_view row, std::int64_t rank = 0) {
    kinds_.push_back(kind);
    rows_.push_string(row);
    if (ranked_) ranks_.push(rank);
  }
  /// The rows added since the last call.
  [[nodiscard]] ColumnBatch take();

 private:
  RowCodec codec_;
  bool ranked_;
  std::vector<RowKind> kinds_;
  Column rows_{DataType::bytes()};
  Column ranks_{DataType::bigint().not_null()};
};

/// Empty if all are inserts, which lets consumers take their fast paths.
[[nodiscard]] std::vector<RowKind> batch_kinds(const std::vector<RowKind>& kinds);

}  // namespace weir
