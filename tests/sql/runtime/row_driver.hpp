#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/sql/runtime/joins/join.hpp>
#include <weir/sql/runtime/ranking/rank.hpp>
#include <weir/table/row_key.hpp>

#include "tests/support/operator_harness.hpp"

namespace weir::testing {

using Lines = std::vector<std::string>;

/// The one shape of row that these tests use.
struct Sample {
  std::optional<std::int64_t> key;
  std::int64_t value = 0;
  Timestamp time = 0;
  RowKind kind = RowKind::insert;
};

inline constexpr std::size_t key_column = 0;
inline constexpr std::size_t value_column = 1;
inline constexpr std::size_t time_column = 2;
inline constexpr std::size_t text_column = 3;  ///< Derived from the value.
inline constexpr std::size_t sample_width = 4;

inline std::vector<DataType> sample_types() {
  return {DataType::bigint(), DataType::bigint(), DataType::timestamp(3), DataType::string()};
}

inline ColumnBatch batch_of(const std::vector<Sample>& samples) {
  std::vector<Column> columns = make_columns(sample_types());
  std::vector<RowKind> kinds;
  for (const Sample& sample : samples) {
    columns[key_column].push_value(sample.key ? ValueView(*sample.key) : ValueView());
    columns[value_column].push(sample.value);
    columns[time_column].push(sample.time);
    columns[text_column].push_string("v" + std::to_string(sample.value));
    kinds.push_back(sample.kind);
  }
  return {std::move(columns), samples.size(), std::move(kinds)};
}

/// Joins on the key, and gives the value of each side.
inline JoinSpec join_of(JoinType type, bool append_only = true, ExprPtr condition = nullptr) {
  const JoinInput input{sample_types(), {key_column}, append_only};
  JoinSpec spec{
      .type = type, .left = input, .right = input, .condition = std::move(condition), .output = {value_column}};
  if (type != JoinType::semi && type != JoinType::anti) spec.output.push_back(sample_width + text_column);
  return spec;
}

inline ExprPtr left_value_is_less() {
  return make_call("<", {make_column(value_column, DataType::bigint()),
                         make_column(sample_width + value_column, DataType::bigint())});
}

/// The greatest values of each key.
inline RankSpec rank_of(std::int64_t places, RankFunction function = RankFunction::row_number) {
  return {sample_types(), {key_column}, {{.column = value_column, .descending = true}}, function, 1, places, true};
}

inline Lines sorted(Lines lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

/// Runs an operator's subtasks behind a shuffle by the key, and gives their output as lines such as "+I 1 NULL v2".
class RowDriver {
 public:
  explicit RowDriver(OperatorFactory make, HarnessOptions options = {})
      : make_(std::move(make)), options_(std::move(options)) {
    options_.world = std::make_shared<ManualWorld>();
    subtasks_.push_back(std::make_unique<OperatorHarness>(make_, options_));
  }

  void send(const std::vector<Sample>& samples, int input = 0) {
    const ColumnBatch batch = batch_of(samples);
    KeyEncoder encoder({key_column});
    std::map<int, std::vector<std::uint32_t>> rows;
    std::uint32_t row = 0;
    for (const RowKey& key : encoder.encode(batch)) {
      const std::uint32_t group = key_group_of(key_hash_code(key), key_groups);
      rows[subtask_of_key_group(group, static_cast<int>(subtasks_.size()), key_groups)].push_back(row++);
    }
    for (const auto& [subtask, own] : rows) subtasks_[subtask]->process(batch.take(own).copy(), input);
  }
  void watermark(Timestamp time) {
    for (const auto& subtask : subtasks_) subtask->watermark(time);
  }
  void advance_clock(Duration time) {
    options_.world->clock.sleep_for(time);
    for (const auto& subtask : subtasks_) subtask->run();
  }

  /// Checkpoints, and goes on from there in new subtasks.
  void restart(int parallelism) {
    std::vector<SubtaskState> states;
    states.reserve(subtasks_.size());
    for (const auto& subtask : subtasks_) states.push_back(subtask->checkpoint());
    collect();
    subtasks_.clear();
    HarnessOptions options = options_;
    options.parallelism = parallelism;
    for (const SubtaskState& state : redistribute(states, parallelism, key_groups)) {
      options.restored = state;
      subtasks_.push_back(std::make_unique<OperatorHarness>(make_, options));
      ++options.subtask;
    }
  }

  Lines take() {
    collect();
    return std::exchange(lines_, {});
  }
  Lines finish() {
    for (const auto& subtask : subtasks_) subtask->finish();
    return take();
  }
  [[nodiscard]] OperatorHarness& first() { return *subtasks_.front(); }

 private:
  static constexpr int key_groups = 128;

  static std::string text_of(ValueView value) {
    if (value.is_null()) return "NULL";
    return value.storage() == Storage::bytes ? std::string(value.as<std::string_view>())
                                             : std::to_string(value.as<std::int64_t>());
  }

  void collect() {
    for (const auto& subtask : subtasks_) {
      for (const BatchPtr& batch : subtask->take()) {
        const auto& rows = static_cast<const ColumnBatch&>(*batch);
        for (std::size_t row = 0; row < rows.size(); ++row) {
          std::string& line = lines_.emplace_back(to_string(rows.kind(row)));
          for (const ColumnPtr& column : rows.columns()) line += " " + text_of(column->at(row));
        }
      }
    }
  }

  OperatorFactory make_;
  HarnessOptions options_;
  std::vector<std::unique_ptr<OperatorHarness>> subtasks_;
  Lines lines_;
};

}  // namespace weir::testing
