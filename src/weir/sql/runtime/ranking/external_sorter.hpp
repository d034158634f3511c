#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/table/row_codec.hpp>

namespace weir {

/// A stable sort of inserted rows, which spills to disk what does not fit in the operator's managed memory.
///
/// Rows are sorted a cache-sized run at a time, and runs are merged: into a file when memory is full, and into the
/// output at the end. Nothing is checkpointed, so it is for batch mode.
class ExternalSorter {
 public:
  ExternalSorter(std::vector<DataType> types, std::vector<SortField> order, OperatorContext& context);
  ExternalSorter(const ExternalSorter&) = delete;
  ExternalSorter& operator=(const ExternalSorter&) = delete;
  ~ExternalSorter();

  /// It is done with the batch by the time that it first pauses.
  Work add(const ColumnBatch& batch);
  /// Up to `rows` more rows in order; none at the end. No row may be added afterwards.
  [[nodiscard]] ColumnBatch next(std::size_t rows);

 private:
  class Run;
  class Merger;

  void buffer(const ColumnBatch& batch);
  void seal_run();
  Work merge_into_file(std::size_t first_run, int level);

  OperatorContext& context_;
  RowCodec codec_;
  SortKeyEncoder order_;
  std::size_t memory_;
  PackedRows keys_;
  PackedRows rows_;
  ByteWriter unsorted_;
  std::vector<std::unique_ptr<Run>> runs_;  ///< In order of arrival: files, then those in memory.
  std::size_t files_ = 0;
  std::size_t bytes_in_memory_ = 0;
  std::unique_ptr<Merger> output_;
};

}  // namespace weir
