#include <set>

#include <fmt/core.h>

#include <weir/operators/typed/user_source.hpp>

namespace weir::detail {
namespace {

class ListingEnumerator final : public SplitEnumerator {
 public:
  ListingEnumerator(std::function<std::vector<Bytes>()> list, std::optional<Duration> interval)
      : list_(std::move(list)), interval_(interval) {}

  std::vector<Split> discover() override {
    std::vector<Split> splits;
    for (Bytes& position : list_()) {
      if (interval_ && !known_.insert(position).second) continue;
      const std::size_t number = interval_ ? known_.size() - 1 : splits.size();
      splits.push_back({fmt::format("split {}", number), std::move(position)});
    }
    return splits;
  }
  [[nodiscard]] std::optional<Duration> discovery_interval() const override { return interval_; }
  [[nodiscard]] Bytes snapshot() const override { return to_bytes(known_); }
  void restore(std::string_view snapshot) override { known_ = from_bytes<std::set<Bytes>>(snapshot); }

 private:
  std::function<std::vector<Bytes>()> list_;
  std::optional<Duration> interval_;
  std::set<Bytes> known_;
};

struct SequenceSource {
  using Record = std::int64_t;
  struct Split {
    std::int64_t next = 0;
    std::int64_t last = 0;
  };
  Split whole;

  [[nodiscard]] std::vector<Split> splits(int parallelism) const {
    // All of the 64-bit numbers are one more than 64 bits can count.
    const __int128_t count = __int128_t{whole.last} - whole.next + 1;
    std::vector<Split> parts;
    __int128_t next = whole.next;
    for (int part = 0; part < parallelism && next <= whole.last; ++part) {
      const __int128_t length = count / parallelism + (part < count % parallelism ? 1 : 0);
      parts.push_back({static_cast<std::int64_t>(next), static_cast<std::int64_t>(next + length - 1)});
      next += length;
    }
    return parts;
  }

  static ReadStatus read(Split& split, SourceOutput<Record>& out) {
    const std::uint64_t after_next = static_cast<std::uint64_t>(split.last) - static_cast<std::uint64_t>(split.next);
    const bool finishes = after_next < out.room();
    const auto count = static_cast<std::int64_t>(finishes ? after_next + 1 : out.room());
    for (std::int64_t first = split.next, offset = 0; offset < count; ++offset) out.collect(first + offset);
    if (finishes) return ReadStatus::finished;
    split.next += count;
    return ReadStatus::more;
  }
};

}  // namespace

std::unique_ptr<SplitEnumerator> listing_enumerator(std::function<std::vector<Bytes>()> list,
                                                    std::optional<Duration> interval) {
  return std::make_unique<ListingEnumerator>(std::move(list), interval);
}

std::shared_ptr<const Source> sequence_source(std::int64_t first, std::int64_t last) {
  if (first > last) {
    throw ConfigError(
        fmt::format("a sequence from {} to {} is empty: its start must not be after its end", first, last));
  }
  return std::make_shared<UserSource<SequenceSource>>(SequenceSource{{first, last}});
}

}  // namespace weir::detail
