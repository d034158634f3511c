#include <memory>

#include <weir/sql/runtime/aggregates/final_aggregate.hpp>
#include <weir/sql/runtime/aggregates/grouper.hpp>

namespace weir {
namespace {

class FinalAggregate final : public Operator {
 public:
  explicit FinalAggregate(const GroupAggregateSpec& spec) : grouper_(spec.aggregation, spec.phase) {}

  void open() override {
    groups_ = &context().state().keyed<RowKey, Group>("groups", {}, grouper_.codec("groups"));
    grouper_.accumulators().declare_state(context());
  }

  Work process(int /*input*/, BatchPtr input) override {
    const auto& batch = static_cast<const ColumnBatch&>(*input);
    grouper_.begin(batch);
    grouper_.add(grouper_.find(*groups_, grouper_.all_rows()).groups, grouper_.all_rows(), batch);
    return {};
  }

  Work finish() override {
    if (grouper_.key_types().empty() && groups_->empty() && context().subtask().index == 0) {
      groups_->find_or_insert(RowKey()).value = grouper_.accumulators().create(0);
    }
    for (EntryId next = 0; next < groups_->id_limit();) {
      const std::vector<EntryId> ids = Grouper::next_entries(*groups_, next, context().batch_rows());
      context().emit(std::make_unique<ColumnBatch>(grouper_.results(*groups_, ids), ids.size()));
      co_await Pause::output;
    }
  }

 private:
  Grouper grouper_;
  GroupTable* groups_ = nullptr;
};

}  // namespace

std::unique_ptr<Operator> make_final_aggregate(const GroupAggregateSpec& spec) {
  return std::make_unique<FinalAggregate>(spec);
}

}  // namespace weir
