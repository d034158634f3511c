#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <weir/sql/functions/evaluator.hpp>
#include <weir/sql/runtime/joins/join_rows.hpp>
#include <weir/sql/runtime/rows/row_bag.hpp>

namespace weir {

/// How a join reports a row that has no partner so far.
enum class Padding : std::uint8_t {
  retractable,  ///< At once, and takes it back when a partner comes.
  when_final,   ///< When its caller says that none can come. The output then only inserts.
};

/// Kept rows of the other input that an arriving row is to be tried against: those of a bag, within a range of time.
struct JoinProbe {
  const RowBag* bag;
  std::uint32_t row;
  Timestamp earliest;
  Timestamp latest;
};

/// Turns a batch and the kept rows that it may match into a join's output, a bounded step at a time. The condition is
/// evaluated over many pairs at once, and the changes still leave as if the rows had been joined one by one.
class Joiner {
 public:
  Joiner(const JoinSpec& spec, const JoinSides& sides, Padding padding, const EvaluationContext& context);

  /// `probes` ascend by row, and `partners` gets each row's number of matches added. All must last until `done`.
  void start(int input, const ColumnBatch& batch, std::span<const JoinProbe> probes, std::span<std::uint32_t> partners);
  [[nodiscard]] bool done() const { return settled_ == partners_.size(); }
  /// Tries about `pairs` more pairs, and adds what follows from them to `out`.
  void step(std::size_t pairs, JoinRows& out);

 private:
  void gather(std::size_t pairs);
  void pair_up(std::uint32_t row, BagRecord& kept, JoinRows& out);
  void count_for_left(RowKind kind, BagRecord& left, JoinRows& out) const;
  void settle_until(std::size_t row, JoinRows& out);

  const JoinSides& sides_;
  JoinType type_;
  bool retractable_;
  bool only_tests_;         ///< A semi or an anti join.
  bool one_match_settles_;  ///< No match of a left row is ever taken back, so one is as good as many.
  std::vector<std::size_t> condition_columns_;
  std::optional<Evaluator> condition_;

  int input_ = 0;
  const ColumnBatch* batch_ = nullptr;
  std::span<const JoinProbe> probes_;  ///< Those that remain.
  std::uint32_t offset_ = 0;           ///< In the first one's bag.
  std::span<std::uint32_t> partners_;
  std::size_t settled_ = 0;  ///< Rows before this have met all their partners.

  JoinRows candidates_;
  std::vector<BagRecord*> records_;  ///< Of the candidates.
};

}  // namespace weir
