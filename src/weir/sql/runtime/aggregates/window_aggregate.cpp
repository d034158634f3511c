#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/runtime/aggregates/final_aggregate.hpp>
#include <weir/sql/runtime/aggregates/grouper.hpp>
#include <weir/sql/runtime/aggregates/local_aggregate.hpp>
#include <weir/sql/runtime/aggregates/session_aggregate.hpp>
#include <weir/sql/runtime/aggregates/slicer.hpp>
#include <weir/sql/runtime/aggregates/window_aggregate.hpp>
#include <weir/sql/runtime/aggregates/window_operator.hpp>

namespace weir {
namespace {

/// How far some key groups' windows have been emitted. Slices outlive windows, so their presence does not tell, and
/// subtasks differ at a barrier: one that takes over key groups must neither repeat nor skip a window.
struct ClosedWindows {
  int first_key_group = 0;
  int last_key_group = 0;
  Timestamp until = min_timestamp;
};

/// TUMBLE, HOP and CUMULATE, with a table of groups for each slice of time.
class SlicedAggregate final : public WindowOperator {
 public:
  explicit SlicedAggregate(const WindowAggregateSpec& spec)
      : WindowOperator(spec.window),
        grouper_(spec.aggregation, spec.phase),
        merger_(spec.aggregation, spec.phase),
        slicer_(spec) {}

  void open() override {
    const std::string kind = fmt::format("windows of {} ms every {} ms from {} ms", window_.size.count(),
                                         slicer_.grid().stride(), window_.offset.count());
    slices_ = &context().state().sliced<RowKey, Group>("slices", {}, grouper_.codec(kind));
    grouper_.accumulators().declare_state(context());
    restore_progress();
    set_timer();
  }

  Work process(int /*input*/, BatchPtr input) override {
    const auto& batch = static_cast<const ColumnBatch&>(*input);
    grouper_.begin(batch);
    for (const auto& [slice, rows] : slicer_.split(batch, context(), closed_until_)) {
      grouper_.add(grouper_.find(slices_->at(slice), rows).groups, rows, batch);
    }
    set_timer();
    return {};
  }

 private:
  void restore_progress() {
    const SubtaskInfo& subtask = context().subtask();
    const auto own = KeyGroupRange::of_subtask(subtask.index, subtask.parallelism, subtask.key_groups);
    progress_ = &context().state().list<ClosedWindows>("closed windows", Redistribution::union_all);
    for (ClosedWindows& part : *progress_) {
      part.first_key_group = std::max(part.first_key_group, own.first);
      part.last_key_group = std::min(part.last_key_group, own.last);
    }
    std::erase_if(*progress_, [](const ClosedWindows& part) { return part.first_key_group > part.last_key_group; });
    if (progress_->empty()) progress_->push_back({own.first, own.last});
    closed_until_ = std::ranges::min(*progress_, {}, &ClosedWindows::until).until;
  }

  void record_progress(Timestamp until) {
    closed_until_ = std::max(closed_until_, until);
    for (ClosedWindows& part : *progress_) part.until = std::max(part.until, until);
  }

  [[nodiscard]] bool was_emitted(const RowKey& key, Timestamp window) const {
    const auto group = static_cast<int>(key_group_of(key_hash_code(key), context().subtask().key_groups));
    return std::ranges::any_of(*progress_, [&](const ClosedWindows& part) {
      return part.until >= window && part.first_key_group <= group && group <= part.last_key_group;
    });
  }

  [[nodiscard]] std::optional<Timestamp> next_window_end() const override {
    const std::optional<Timestamp> slice = slices_->first();
    if (!slice) return std::nullopt;
    const Timestamp first = slicer_.first_window(*slice);
    return first > closed_until_ || !slicer_.shares_slices() ? first : slicer_.grid().window_after(closed_until_);
  }

  Work close_until(Timestamp limit, Pause pause) override {
    for (auto window = next_window_end(); window && *window <= limit; window = next_window_end()) {
      const GroupTable& groups = groups_of(*window);
      for (EntryId next = 0; next < groups.id_limit();) {
        if (next > 0) co_await Pause::output;
        emit(*window, groups, next);
      }
      merged_.reset();
      for (auto slice = slices_->first(); slice && slicer_.last_window(*slice) <= *window; slice = slices_->first()) {
        drop(*slice);
      }
      record_progress(*window);
      co_await pause;
    }
    record_progress(limit);
  }

  /// Every slice up to the window's end belongs to it, since those of earlier windows alone have been dropped.
  const GroupTable& groups_of(Timestamp window) {
    const Timestamp first = *slices_->first();
    const auto next_after = [&](Timestamp slice) { return slices_->first(slice + 1).value_or(max_timestamp); };
    if (next_after(first) > window) return slices_->at(first);
    if (window_.shape == WindowShape::cumulate) {
      for (Timestamp slice = next_after(first); slice <= window; slice = next_after(first)) {
        grouper_.merge(slices_->at(first), slices_->at(slice));
        drop(slice);
      }
      return slices_->at(first);
    }
    merger_.start_afresh(merged_);
    for (Timestamp slice = first; slice <= window; slice = next_after(slice))
      merger_.merge(*merged_, slices_->at(slice));
    return *merged_;
  }

  void drop(Timestamp slice) {
    grouper_.forget(slices_->at(slice));
    slices_->drop(slice);
  }

  void emit(Timestamp window, const GroupTable& groups, EntryId& next) {
    std::vector<EntryId> ids = Grouper::next_entries(groups, next, context().batch_rows());
    const bool partly_emitted = std::ranges::max(*progress_, {}, &ClosedWindows::until).until >= window;
    std::erase_if(ids, [&](EntryId id) {
      return header_of(groups.value(id).get()).rows <= 0 || (partly_emitted && was_emitted(groups.key(id), window));
    });
    const std::vector<Timestamp> starts(ids.size(), slicer_.grid().start_of(window));
    const std::vector<Timestamp> ends(ids.size(), window);
    context().emit(clock_.with_windows({grouper_.results(groups, ids), ids.size()}, starts, ends));
  }

  Grouper grouper_;
  Grouper merger_;  ///< For one HOP window at a time. It declares no state, and so can forget it in one step.
  std::unique_ptr<GroupTable> merged_;
  Slicer slicer_;
  SlicedTable<RowKey, Group, GroupCodec>* slices_ = nullptr;
  std::vector<ClosedWindows>* progress_ = nullptr;
  Timestamp closed_until_ = min_timestamp;  ///< The least of `progress_`.
};

}  // namespace

OperatorFactory make_window_aggregate(WindowAggregateSpec spec) {
  WEIR_ASSERT(spec.phase == AggregatePhase::single || can_aggregate_in_two_phases(spec));
  check_aggregation(spec.aggregation);
  if (spec.window.shape == WindowShape::session) return make_session_aggregate(std::move(spec));
  if (spec.attached && spec.window.progress == TimeProgress::clock) {
    throw ConfigError(
        "windows of processing time cannot be aggregated a second time by window_start and window_end, as nothing says "
        "when their rows have all come. Use event time, or a new window over window_time.");
  }
  const WindowGrid checked(spec.window);
  return [spec = std::move(spec)]() -> std::unique_ptr<Operator> {
    if (spec.phase == AggregatePhase::local) return make_local_aggregate(spec);
    if (spec.window.progress == TimeProgress::end_of_input) return make_final_aggregate(spec);
    return std::make_unique<SlicedAggregate>(spec);
  };
}

bool can_aggregate_in_two_phases(const WindowAggregateSpec& spec) {
  return spec.window.shape != WindowShape::session && spec.window.progress != TimeProgress::clock &&
         can_aggregate_in_parts(spec.aggregation.calls);
}

std::vector<DataType> partial_types(const WindowAggregateSpec& spec) {
  std::vector<DataType> types = partial_types_of(spec.aggregation);
  types.push_back(DataType::timestamp(3).not_null());
  return types;
}

}  // namespace weir
