#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <weir/sql/runtime/joins/joiner.hpp>
#include <weir/sql/runtime/rows/row_table.hpp>
#include <weir/sql/runtime/sql_operator.hpp>

namespace weir {

/// What regular, interval and window joins share: each arriving row meets the kept rows of the other input, and is
/// then kept for those to come. Rows are kept by key and bucket of time; a subclass chooses the buckets, and says when
/// their rows can be let go.
class HashJoin : public SqlOperator<JoinSpec> {
 public:
  HashJoin(JoinSpec join, Padding padding, std::array<std::optional<Duration>, 2> times_to_live = {});

  void open() override;
  Work process(int input, BatchPtr batch) override;
  Work end_input(int input) override;

 protected:
  using Table = TimedTable<RowBag>;

  /// Where an arriving row looks for partners, and where it is kept.
  struct Place {
    Timestamp first_bucket = 0;
    Timestamp last_bucket = 0;
    Timestamp earliest = min_timestamp;  ///< Of the partners' times.
    Timestamp latest = max_timestamp;
    Timestamp bucket = 0;
    std::optional<Timestamp> time;  ///< Kept with the row.
    bool kept = true;               ///< False once no partner can come.
    bool dropped = false;           ///< It is neither joined, kept nor padded.
  };

  /// `places` holds a default for each row.
  virtual void place(int input, const ColumnBatch& batch, std::span<Place> places) = 0;
  /// Keeps the given rows of the batch that has just been joined, or applies their retractions.
  virtual void keep(int input, const ColumnBatch& batch, RowIndices rows);
  /// Memory for the first row of a key, which the subclass frees with the bucket. May be null.
  virtual std::pmr::monotonic_buffer_resource* arena_for(int /*input*/, Timestamp /*bucket*/) { return nullptr; }
  /// Told of each row that has been kept. It may change the entry's bag.
  virtual void on_kept(int /*input*/, EntryId /*id*/, bool /*new_entry*/, std::uint32_t /*offset*/) {}

  /// Joins a batch whose rows have `partners()` so far.
  Work join(int input, const ColumnBatch& batch);
  [[nodiscard]] std::vector<std::uint32_t>& partners() { return partners_; }
  [[nodiscard]] const BatchKeys& keys(int input) const { return keys_[input]; }
  [[nodiscard]] const JoinSide& side(int input) const { return sides_[input]; }
  [[nodiscard]] Table& table(int input) const { return *tables_[input]; }
  [[nodiscard]] bool counts_right_keys() const { return counts_right_keys_; }
  /// The other input's rows are not kept after that.
  void set_ended(int input, bool ended) { ended_[input] = ended; }

  /// Reports a kept row that will get no partner, unless it has one. It must last until `emit_padding`.
  void pad(BagRecord& kept);
  [[nodiscard]] bool output_is_full() const { return out_.size() >= context().batch_rows(); }
  void emit_padding(int input) { emit_output(1 - input, {}); }
  /// Pads and frees the entries that `next` gives, until it gives no_entry.
  Work release(int input, std::function<EntryId()> next, Pause pause);
  /// Pads and frees all the kept rows of an input.
  Work release_all(int input);

 private:
  void drop_null_keys(int input, const ColumnBatch& batch);
  void count_right_keys(const ColumnBatch& batch);
  void find_probes(int input);
  void erase(int input, std::vector<EntryId>& ids);
  void emit_output(int input, const ColumnBatch& batch);

  Padding padding_;
  std::array<std::optional<Duration>, 2> times_to_live_;
  JoinSides sides_;
  /// A semi or anti join without a condition asks only whether a key has right rows, so one record counts them all.
  bool counts_right_keys_;
  std::optional<Joiner> joiner_;
  std::array<SlicedTable<TimedKey, RowBag, TimedTableCodec<RowBag>>*, 2> states_{};
  std::array<Table*, 2> tables_{};
  std::array<bool, 2> ended_{};

  std::array<BatchKeys, 2> keys_;
  std::vector<Place> places_;
  std::vector<std::uint64_t> hashes_;
  std::vector<JoinProbe> probes_;
  std::vector<std::uint32_t> partners_;
  std::vector<std::uint32_t> kept_rows_;
  PackedRows packed_;
  JoinRows out_{sides_};
};

}  // namespace weir
