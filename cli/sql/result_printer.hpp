#pragma once

#include <memory>
#include <string_view>

#include <weir/sql/table_result.hpp>

namespace weir::cli {

/// Writes one statement's result to standard output. It writes nothing before its first row or its end, so a job that
/// fails at once leaves no header behind.
class ResultPrinter {
 public:
  virtual ~ResultPrinter() = default;

  virtual void print(const ColumnBatch& /*rows*/) {}
  /// Called several times a second: shows whatever it has held back.
  virtual void refresh() {}
  /// Something else is about to be written to the terminal.
  virtual void make_way() {}
  virtual void finish() {}
};

/// `output` is "table", "csv" or "json". The format outlives the printer.
[[nodiscard]] std::unique_ptr<ResultPrinter> make_printer(std::string_view output, const ResultFormat& format);

/// A table with borders. At a terminal, an updating one is redrawn in place; elsewhere its changelog is listed.
[[nodiscard]] std::unique_ptr<ResultPrinter> make_table_printer(const ResultFormat& format);

/// Both throw IoError, so that a full disk does not pass for a complete result.
void write_output(std::string_view text);
void flush_output();

}  // namespace weir::cli
