#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weir/sql/runtime/aggregates/aggregation.hpp>
#include <weir/table/column_batch.hpp>
#include <weir/table/row_key.hpp>
#include <weir/table/text.hpp>

#include "tests/support/operator_harness.hpp"

namespace weir::testing::aggregates {

using Lines = std::vector<std::string>;

/// The rows of these tests.
struct Sale {
  enum Column : std::uint8_t { key_column, amount_column, item_column, flag_column, time_column };

  std::optional<int> key;
  std::optional<int> amount;
  std::optional<std::string> item;
  bool flag = true;
  Timestamp time = 0;
  RowKind kind = RowKind::insert;

  bool operator==(const Sale&) const = default;

  static std::vector<DataType> types() {
    return {DataType::integer(), DataType::integer(), DataType::string(), DataType::boolean(), DataType::timestamp(3)};
  }
  [[nodiscard]] std::vector<Value> values() const {
    const auto value = [](const auto& field) { return field ? Value(*field) : Value(); };
    return {value(key), value(amount), value(item), Value(flag), Value(time)};
  }
};
using Sales = std::vector<Sale>;

inline Sale sale(int key, int amount, Timestamp time = 0, RowKind kind = RowKind::insert) {
  return {key, amount, std::nullopt, true, time, kind};
}

inline ColumnBatch batch_of(std::span<const Sale> sales) {
  std::vector<std::vector<Value>> rows;
  std::vector<RowKind> kinds;
  for (const Sale& row : sales) {
    rows.push_back(row.values());
    kinds.push_back(row.kind);
  }
  if (std::ranges::count(kinds, RowKind::insert) == std::ssize(kinds)) kinds.clear();
  return ColumnBatch::from_rows(Sale::types(), rows, kinds);
}

inline AggregateCall call_of(std::string_view name, std::vector<std::size_t> arguments,
                             const std::vector<DataType>& input = Sale::types()) {
  std::vector<DataType> types;
  types.reserve(arguments.size());
  for (const std::size_t column : arguments) types.push_back(input[column]);
  const AggregateSignature signature = resolve_aggregate(name, types);
  AggregateCall call;
  call.name = signature.name;
  call.arguments = std::move(arguments);
  call.type = signature.result;
  return call;
}

inline AggregateCall distinct(AggregateCall call) {
  call.distinct = true;
  return call;
}

inline AggregateCall flagged(AggregateCall call) {
  call.filter = Sale::flag_column;
  return call;
}

inline Aggregation by_key(std::vector<AggregateCall> calls, bool updating_input = false) {
  return {Sale::types(), {Sale::key_column}, std::move(calls), updating_input};
}

/// Timestamps are spelt as their milliseconds.
inline std::string spell(ValueView value, const DataType& type) {
  return to_text(value, type.is_timestamp() ? DataType::bigint() : type);
}

inline Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

/// An operator in several subtasks, with a hash shuffle before it and perhaps two subtasks of a local phase before
/// that.
class Rig {
 public:
  Rig(OperatorFactory keyed, std::vector<std::size_t> keys, const OperatorFactory& local = nullptr,
      HarnessOptions options = {})
      : make_(std::move(keyed)), encoder_(std::move(keys)), options_(std::move(options)) {
    options_.world = std::make_shared<ManualWorld>();
    for (int i = 0; local && i < 2; ++i) locals_.push_back(std::make_unique<OperatorHarness>(local, options_));
    subtasks_.push_back(std::make_unique<OperatorHarness>(make_, options_));
  }

  void add(const Sales& sales) { add(batch_of(sales)); }
  void add(const ColumnBatch& batch) {
    if (locals_.empty()) return shuffle(batch);
    // Rows stay in order within the local phase if they always go the same way.
    for (std::uint32_t local = 0; local < locals_.size(); ++local) {
      std::vector<std::uint32_t> rows;
      for (std::uint32_t row = 0; row < batch.size(); ++row) {
        if ((batch.column(1).at(row).as<std::int64_t>() & 1) == local) rows.push_back(row);
      }
      if (!rows.empty()) locals_[local]->process(batch.take(rows).copy());
    }
    in_each_local([](OperatorHarness&) {});
  }

  void watermark(Timestamp time) {
    in_each([time](OperatorHarness& subtask) { subtask.watermark(time); });
  }
  void advance_clock(Duration time) {
    options_.world->clock.sleep_for(time);
    in_each([](OperatorHarness& subtask) { subtask.run(); });
  }
  void finish() {
    in_each([](OperatorHarness& subtask) { subtask.finish(); });
  }

  /// Each subtask's state.
  std::vector<SubtaskState> checkpoint(const std::string& folder = "") {
    in_each_local([](OperatorHarness& local) { local.checkpoint(); });
    std::vector<SubtaskState> states;
    states.reserve(subtasks_.size());
    for (const auto& subtask : subtasks_) states.push_back(subtask->checkpoint(folder));
    collect();
    return states;
  }

  /// Carries on from a checkpoint, in new subtasks.
  void restore(const std::vector<SubtaskState>& states, int parallelism) {
    subtasks_.clear();
    HarnessOptions options = options_;
    options.parallelism = parallelism;
    for (SubtaskState& state : redistribute(states, parallelism, key_groups)) {
      options.subtask = static_cast<int>(subtasks_.size());
      options.restored = std::move(state);
      subtasks_.push_back(std::make_unique<OperatorHarness>(make_, options));
    }
  }
  void rescale(int parallelism) { restore(checkpoint(), parallelism); }

  /// What was emitted since the last call, such as "+I 1|7".
  Lines take() {
    collect();
    return std::exchange(output_, {});
  }

  [[nodiscard]] std::int64_t late_rows() const {
    std::int64_t count = 0;
    for (const auto& subtask : subtasks_) count += subtask->counter(late_records_counter);
    return count;
  }
  /// The size of the keyed state in a checkpoint; with a folder, only of what that checkpoint added to each table.
  std::size_t stored_bytes(const std::string& folder = "") {
    if (!folder.empty()) options_.world->files.make_folders(folder);
    std::size_t bytes = 0;
    for (const SubtaskState& state : checkpoint(folder)) {
      for (const KeyedStateSnapshot& keyed : state.keyed) {
        for (const TableSnapshot& table : keyed.tables)
          bytes += table.segments.empty() ? 0 : table.segments.back().length;
      }
    }
    return bytes;
  }
  [[nodiscard]] OperatorHarness& subtask(std::size_t index) { return *subtasks_[index]; }

 private:
  static constexpr int key_groups = 128;

  void in_each_local(const auto& act) {
    for (const auto& local : locals_) {
      act(*local);
      for (const BatchPtr& partials : local->take()) shuffle(static_cast<const ColumnBatch&>(*partials));
    }
  }

  void in_each(const auto& act) {
    in_each_local(act);
    for (const auto& subtask : subtasks_) act(*subtask);
    collect();
  }

  void shuffle(const ColumnBatch& batch) {
    const auto parallelism = static_cast<int>(subtasks_.size());
    std::vector<std::vector<std::uint32_t>> rows(parallelism);
    std::uint32_t row = 0;
    for (const RowKey& key : encoder_.encode(batch)) {
      rows[subtask_of_key_group(key_group_of(key_hash_code(key), key_groups), parallelism, key_groups)].push_back(
          row++);
    }
    for (int i = 0; i < parallelism; ++i) {
      if (!rows[i].empty()) subtasks_[i]->process(batch.take(rows[i]).copy());
    }
    collect();
  }

  void collect() {
    for (const auto& subtask : subtasks_) {
      for (const BatchPtr& emitted : subtask->take()) {
        const auto& batch = static_cast<const ColumnBatch&>(*emitted);
        for (std::size_t row = 0; row < batch.size(); ++row) {
          Lines cells;
          for (const ColumnPtr& column : batch.columns()) cells.push_back(spell(column->at(row), column->type()));
          output_.push_back(fmt::format("{} {}", to_string(batch.kind(row)), fmt::join(cells, "|")));
        }
      }
    }
  }

  OperatorFactory make_;
  KeyEncoder encoder_;
  HarnessOptions options_;
  std::vector<std::unique_ptr<OperatorHarness>> locals_;
  std::vector<std::unique_ptr<OperatorHarness>> subtasks_;
  Lines output_;
};

}  // namespace weir::testing::aggregates
