#pragma once

#include <string>

#include <weir/connectors/line_writer.hpp>
#include <weir/operators/operator_spec.hpp>

namespace weir {

struct PrintOptions {
  /// Lines start with "identifier> ".
  std::string identifier;
  /// Whether, at a parallelism above 1, they start with the subtask's number as in Flink: "2> " or "identifier:2> ".
  bool shows_subtask = false;
  bool standard_error = false;
};

/// Prints whole lines, which never interleave. A closed pipe or a full disk fails the job at once.
/// In a simulation it prints nothing.
[[nodiscard]] OperatorLogic make_print_sink(LineWriter writer, PrintOptions options = {});

}  // namespace weir
