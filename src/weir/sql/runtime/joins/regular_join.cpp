#include <weir/sql/runtime/joins/hash_join.hpp>
#include <weir/sql/runtime/joins/special_joins.hpp>

namespace weir {
namespace {

/// Keeps all rows in one bucket, until the other input ends or their time to live does.
class RegularJoin final : public HashJoin {
 public:
  explicit RegularJoin(const RegularJoinSpec& regular)
      : HashJoin(regular.join, Padding::retractable, {regular.left_ttl, regular.right_ttl}),
        time_to_live_{regular.left_ttl, regular.right_ttl} {}

  Work end_input(int input) override {
    set_ended(input, true);
    return release_all(1 - input);
  }

 private:
  void place(int input, const ColumnBatch& /*batch*/, std::span<Place> places) override {
    if (!time_to_live_[left_input] && !time_to_live_[right_input]) return;
    now_ = context().now();
    table(left_input).expire(now_);
    table(right_input).expire(now_);
    Place at;
    if (time_to_live_[input]) at.time = now_;
    if (time_to_live_[1 - input]) at.earliest = oldest_alive(1 - input);
    std::fill(places.begin(), places.end(), at);
  }

  // The table expires a key that is no longer written, and this the old rows of one that is.
  void on_kept(int input, EntryId id, bool /*new_entry*/, std::uint32_t /*offset*/) override {
    if (time_to_live_[input]) table(input).mutate(id).remove_before(oldest_alive(input));
  }

  [[nodiscard]] Timestamp oldest_alive(int input) const { return now_ - time_to_live_[input]->count() + 1; }

  std::array<std::optional<Duration>, 2> time_to_live_;
  Timestamp now_ = 0;
};

/// Moves the last key column into the condition, where a NULL on either side can match.
void let_nulls_match(JoinSpec& join) {
  const std::size_t left = join.left.key.back();
  const std::size_t right = join.right.key.back();
  const ExprPtr equal = make_call("=", {make_column(left, join.left.types[left]),
                                        make_column(join.left.types.size() + right, join.right.types[right])});
  Exprs conditions = conjuncts(join.condition);
  conditions.push_back(make_call("IS NOT FALSE", {equal}));
  join.condition = make_and(conditions);
  join.left.key.pop_back();
  join.right.key.pop_back();
  if (!join.null_safe.empty()) join.null_safe.pop_back();
}

}  // namespace

OperatorFactory make_regular_join(RegularJoinSpec spec) {
  for (std::optional<Duration>* time_to_live : {&spec.left_ttl, &spec.right_ttl}) {
    if (spec.final_only || *time_to_live == Duration::zero()) time_to_live->reset();
  }
  if (spec.null_aware) {
    if (!spec.join.condition && !spec.left_ttl && !spec.right_ttl) return make_not_in_join(std::move(spec));
    let_nulls_match(spec.join);
  }
  if (spec.final_only) return make_batch_join(std::move(spec));
  return factory_of<RegularJoin>(std::move(spec));
}

}  // namespace weir
