#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include <weir/table/column.hpp>

namespace weir {

/// How many rows to take at a time where each gives a result that can grow, as a running LISTAGG does. A whole batch
/// of such results could otherwise take a thousand times the memory of the group.
class OutputPace {
 public:
  explicit OutputPace(bool results_grow) : rows_(results_grow ? 1 : unlimited) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }

  void observe(std::size_t rows, std::span<const Column> results) {
    if (rows_ == unlimited) return;
    std::size_t output_bytes = 0;
    for (const Column& column : results) output_bytes += column.bytes();
    rows_ = std::clamp<std::size_t>(rows * wanted_bytes / (output_bytes + 1), 1, std::min(2 * rows_, unlimited - 1));
  }

 private:
  static constexpr std::size_t unlimited = std::size_t{1} << 30;
  static constexpr std::size_t wanted_bytes = std::size_t{4} << 20;

  std::size_t rows_;
};

}  // namespace weir
