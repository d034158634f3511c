#include <algorithm>

#include <weir/sql/runtime/joins/hash_join.hpp>
#include <weir/sql/runtime/joins/special_joins.hpp>
#include <weir/sql/runtime/rows/spilled_blocks.hpp>

namespace weir {
namespace {

/// Once the managed memory is full, further rows still meet the rows in it, but are then kept on disk, divided by key.
/// At the end each part is joined in the same way. Every pass settles a memory's worth of rows, so even a key that is
/// larger than the memory ends.
class BatchJoin final : public HashJoin {
 public:
  explicit BatchJoin(const RegularJoinSpec& batch)
      : HashJoin(batch.join, Padding::when_final), build_input_(batch.build_input) {}

  [[nodiscard]] int first_input() const override { return counts_right_keys() ? right_input : build_input_; }

  Work end_input(int input) override {
    if (!spilling_.empty()) return {};  // The other input's rows have yet to meet those on disk.
    set_ended(input, true);
    return release_all(1 - input);
  }

  Work finish() override {
    while (true) {
      co_await release_all(left_input);
      co_await release_all(right_input);
      end_pass();
      if (waiting_.empty()) co_return;
      Part part = std::move(waiting_.back());
      waiting_.pop_back();
      const int smaller = part[left_input].bytes() < part[right_input].bytes() ? left_input : right_input;
      co_await replay(smaller, &part[smaller]);
      co_await replay(1 - smaller, &part[1 - smaller]);
    }
  }

 private:
  using Part =
      std::array<SpilledBlocks, 2>;  ///< For each input: batches, each followed by which of its rows have matched.
  static constexpr std::size_t parts = 16;
  static constexpr std::size_t least_memory = 1 << 20;
  static constexpr std::size_t bytes_beside_a_row = 48;

  void place(int /*input*/, const ColumnBatch& /*batch*/, std::span<Place> /*places*/) override {}

  void keep(int input, const ColumnBatch& batch, RowIndices rows) override {
    // Counted keys are added as they arrive, which rows on disk would miss.
    if (bytes_kept_ < std::max<std::size_t>(context().subtask().managed_memory, least_memory) || counts_right_keys()) {
      HashJoin::keep(input, batch, rows);
      bytes_kept_ += rows.size() * (batch.bytes() / batch.size() + bytes_beside_a_row);
    } else {
      spill(input, batch, rows);
    }
  }

  void spill(int input, const ColumnBatch& batch, RowIndices rows) {
    if (spilling_.empty()) {
      const auto file = std::make_shared<SpillFile>(context());
      spilling_.assign(parts, Part{SpilledBlocks(file), SpilledBlocks(file)});
    }
    std::array<std::vector<std::uint32_t>, parts> divided;
    for (const std::uint32_t row : rows) divided[hash_words(keys(input).hash(row), passes_) % parts].push_back(row);
    for (std::size_t part = 0; part < parts; ++part) {
      if (divided[part].empty()) continue;
      SpilledBlocks& blocks = spilling_[part][input];
      batch.take(divided[part]).write(blocks.writer());
      for (const std::uint32_t row : divided[part]) blocks.writer().fixed(partners()[row] > 0);
      blocks.end_record();
    }
  }

  void end_pass() {
    for (Part& part : spilling_) {
      for (SpilledBlocks& blocks : part) blocks.seal();
      waiting_.push_back(std::move(part));
    }
    spilling_.clear();
    bytes_kept_ = 0;
    ++passes_;
    set_ended(left_input, false);
    set_ended(right_input, false);
  }

  Work replay(int input, SpilledBlocks* blocks) {
    const ColumnBatch like(make_columns(side(input).input.types), 0);
    for (Bytes block; blocks->read(block);) {
      for (ByteReader in(block); !in.at_end();) {
        const BatchPtr batch = like.read(in);
        const std::string_view matched = in.raw(batch->size());
        partners().assign(matched.begin(), matched.end());
        co_await join(input, columns_of(batch));
      }
      co_await Pause::output;
    }
    co_await end_input(input);
  }

  int build_input_;
  std::size_t bytes_kept_ = 0;
  std::uint64_t passes_ = 0;
  std::vector<Part> spilling_;  ///< Of this pass.
  std::vector<Part> waiting_;
};

}  // namespace

OperatorFactory make_batch_join(RegularJoinSpec spec) { return factory_of<BatchJoin>(std::move(spec)); }

}  // namespace weir
