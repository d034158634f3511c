#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <weir/operators/spill_file.hpp>
#include <weir/sql/runtime/aggregates/final_aggregate.hpp>
#include <weir/sql/runtime/aggregates/functions/builtin.hpp>
#include <weir/sql/runtime/aggregates/grouper.hpp>

namespace weir {
namespace {

/// Aggregates in memory. Whenever that is full, all groups go to disk as partial results, divided by the hash of their
/// keys. At the end each part is merged on its own, and divided again if it is still too large.
class FinalAggregate final : public Operator {
 public:
  explicit FinalAggregate(const GroupAggregateSpec& spec)
      : grouper_(spec.aggregation, spec.phase),
        no_partials_(make_columns(partial_types(spec)), 0),
        can_spill_(!spec.aggregation.keys.empty() && std::ranges::all_of(spec.aggregation.calls, can_merge)) {}

  void open() override { clear(); }

  Work process(int /*input*/, BatchPtr input) override {
    return add(static_cast<const ColumnBatch&>(*input), spilled_, 0);
  }

  Work finish() override {
    if (grouper_.key_types().empty() && groups().empty() && context().subtask().index == 0) {
      groups().find_or_insert(RowKey()).value = grouper_.accumulators().create(0);
    }
    grouper_.take_partials();
    return emit_all(std::move(spilled_), 0);
  }

 private:
  static constexpr std::size_t fan_out = 32;
  /// Past this, what does not fit is a few huge groups, which no hash divides.
  static constexpr int most_levels = 4;
  /// Each part's batches of partial results, in the order of their rows. Empty until something is spilled.
  using Parts = std::vector<std::vector<SpillFile::Extent>>;

  [[nodiscard]] GroupTable& groups() const { return *groups_; }

  Work add(const ColumnBatch& batch, Parts& parts, int level) {
    grouper_.begin(batch);
    grouper_.add(grouper_.find(groups(), grouper_.all_rows()).groups, grouper_.all_rows(), batch);
    if (grouper_.accumulators().groups_grow()) kept_bytes_ += batch.bytes();
    return level < most_levels && is_full() ? spill(parts, level) : Work();
  }

  [[nodiscard]] bool is_full() const {
    const std::uint64_t budget = context().subtask().managed_memory;
    if (!can_spill_ || budget == 0 || groups().size() < 2) return false;
    return groups().memory_bytes() + grouper_.accumulators().distinct_bytes() + kept_bytes_ > budget;
  }

  Work spill(Parts& parts, int level) {
    if (!file_) file_.emplace(context());
    std::array<std::vector<EntryId>, fan_out> members;
    const GroupTable& table = groups();
    table.for_each([&](EntryId id) { members[hash_words(table.key(id).hash(), level) % fan_out].push_back(id); });
    parts.resize(fan_out);
    for (std::size_t part = 0; part < fan_out; ++part) {
      for (std::span<const EntryId> rest = members[part]; !rest.empty();) {
        const auto ids = rest.first(std::min<std::size_t>(rest.size(), 1024));
        ByteWriter out;
        ColumnBatch(grouper_.partials(table, ids), ids.size()).write(out);
        parts[part].push_back(file_->append(out.view()));
        rest = rest.subspan(ids.size());
      }
      co_await Pause::output;
    }
    clear();
  }

  void clear() {
    groups_ = std::make_unique<GroupTable>(TableOptions(), grouper_.codec(""));
    grouper_.accumulators().forget_all();
    kept_bytes_ = 0;
  }

  /// The groups in memory, together with those in `parts`.
  Work emit_all(Parts parts, int level) {
    if (parts.empty()) {
      for (EntryId next = 0; next < groups().id_limit();) {
        const std::vector<EntryId> ids = Grouper::next_entries(groups(), next, context().batch_rows());
        context().emit(std::make_unique<ColumnBatch>(grouper_.results(groups(), ids), ids.size()));
        co_await Pause::output;
      }
      clear();
      co_return;
    }
    co_await spill(parts, level);
    for (const std::vector<SpillFile::Extent>& part : parts) {
      Parts smaller;
      for (const SpillFile::Extent extent : part) {
        const BatchPtr partials = read(extent);
        co_await add(static_cast<const ColumnBatch&>(*partials), smaller, level + 1);
        co_await Pause::output;
      }
      co_await emit_all(std::move(smaller), level + 1);
    }
  }

  [[nodiscard]] BatchPtr read(SpillFile::Extent extent) const {
    Bytes bytes;
    file_->read(extent, bytes);
    ByteReader in(bytes);
    return no_partials_.read(in);
  }

  Grouper grouper_;
  ColumnBatch no_partials_;
  bool can_spill_;
  std::unique_ptr<GroupTable> groups_;  ///< Not declared, as batch mode recovers by running a subtask again.
  std::size_t kept_bytes_ = 0;          ///< Of the rows, if groups may keep them.
  std::optional<SpillFile> file_;
  Parts spilled_;
};

}  // namespace

std::unique_ptr<Operator> make_final_aggregate(const GroupAggregateSpec& spec) {
  return std::make_unique<FinalAggregate>(spec);
}

}  // namespace weir
