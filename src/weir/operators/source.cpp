#include <utility>

#include <weir/operators/source.hpp>

namespace weir {
namespace {

class FixedSplits final : public SplitEnumerator {
 public:
  explicit FixedSplits(std::vector<Split> splits) : splits_(std::move(splits)) {}
  std::vector<Split> discover() override { return std::exchange(splits_, {}); }

 private:
  std::vector<Split> splits_;
};

}  // namespace

std::unique_ptr<SplitEnumerator> fixed_splits(std::vector<Split> splits) {
  return std::make_unique<FixedSplits>(std::move(splits));
}

}  // namespace weir
