#include <algorithm>
#include <iterator>
#include <unordered_map>

#include <weir/sql/runtime/ranking/ranked_rows.hpp>
#include <weir/table/short_copy.hpp>

namespace weir {
namespace {

constexpr std::size_t most_rows_unindexed = 128;
constexpr std::size_t most_rows_in_block = 2048;

}  // namespace

struct RankedRows::Large {
  /// The last block takes the position past the end.
  [[nodiscard]] std::size_t block_of(std::size_t position) const {
    return std::upper_bound(ends.begin(), ends.end() - 1, position) - ends.begin();
  }
  [[nodiscard]] std::size_t start_of(std::size_t block) const { return block == 0 ? 0 : ends[block - 1]; }

  void insert(std::size_t position, std::unique_ptr<Row, FreeRow> row) {
    if (indexed) by_content.emplace(row->packed(), row.get());
    const std::size_t at = block_of(position);
    Block& block = blocks[at];
    block.insert(block.begin() + (position - start_of(at)), std::move(row));
    for (std::size_t later = at; later < ends.size(); ++later) ++ends[later];
    if (block.size() <= most_rows_in_block) return;
    constexpr std::size_t half = most_rows_in_block / 2;
    Block upper(std::make_move_iterator(block.begin() + half), std::make_move_iterator(block.end()));
    block.resize(half);
    ends.insert(ends.begin() + at, start_of(at) + half);
    blocks.insert(blocks.begin() + at + 1, std::move(upper));
  }

  void erase(std::size_t position) {
    const std::size_t at = block_of(position);
    const auto row = blocks[at].begin() + (position - start_of(at));
    if (indexed) {
      auto entry = by_content.find((*row)->packed());
      while (entry->second != row->get()) ++entry;
      by_content.erase(entry);
    }
    blocks[at].erase(row);
    for (std::size_t later = at; later < ends.size(); ++later) --ends[later];
    if (!blocks[at].empty()) return;
    blocks.erase(blocks.begin() + at);
    ends.erase(ends.begin() + at);
  }

  const Row* find(std::string_view packed) {
    if (!std::exchange(indexed, true)) {
      for (const Block& block : blocks) {
        for (const auto& row : block) by_content.emplace(row->packed(), row.get());
      }
    }
    const auto found = by_content.find(packed);
    return found == by_content.end() ? nullptr : found->second;
  }

  std::vector<Block> blocks;        ///< None is empty.
  std::vector<std::uint32_t> ends;  ///< The position past each block.
  std::uint64_t arrivals = 0;
  bool indexed = false;  ///< Only retractions need the index.
  std::unordered_multimap<std::string_view, const Row*> by_content;
};

RankedRows::RankedRows() = default;
RankedRows::RankedRows(RankedRows&&) noexcept = default;
RankedRows& RankedRows::operator=(RankedRows&&) noexcept = default;
RankedRows::~RankedRows() = default;

std::size_t RankedRows::large_size() const { return large_->ends.back(); }

const RankedRows::Row& RankedRows::large_at(std::size_t position) const {
  const std::size_t block = large_->block_of(position);
  return *large_->blocks[block][position - large_->start_of(block)];
}

template <class Before>
std::size_t RankedRows::count_before(Before before) const {
  const auto count_in = [&](const Block& block) {
    return std::partition_point(block.begin(), block.end(), [&](const auto& row) { return before(*row); }) -
           block.begin();
  };
  if (!large_) return count_in(few_);
  const std::vector<Block>& blocks = large_->blocks;
  const auto block =
      std::partition_point(blocks.begin(), blocks.end() - 1, [&](const Block& rows) { return before(*rows.back()); });
  return large_->start_of(block - blocks.begin()) + count_in(*block);
}

std::size_t RankedRows::lower_bound(std::string_view sort_key) const {
  return count_before([sort_key](const Row& row) { return row.sort_key() < sort_key; });
}

std::size_t RankedRows::upper_bound(std::string_view sort_key) const {
  return count_before([sort_key](const Row& row) { return row.sort_key() <= sort_key; });
}

std::optional<std::size_t> RankedRows::find(std::string_view sort_key, std::string_view packed) {
  if (large_) {
    const Row* found = large_->find(packed);
    if (found == nullptr) return std::nullopt;
    return count_before(
        [&](const Row& row) { return std::pair(row.sort_key(), row.arrival) < std::pair(sort_key, found->arrival); });
  }
  for (std::size_t at = lower_bound(sort_key); at < few_.size() && few_[at]->sort_key() == sort_key; ++at) {
    if (few_[at]->packed() == packed) return at;
  }
  return std::nullopt;
}

std::size_t RankedRows::heap_bytes() const {
  if (size() == 0) return 0;
  const Row& typical = (*this)[size() / 2];
  const std::size_t index_entry = large_ && large_->indexed ? 56 : 0;
  return size() * (sizeof(Row*) + sizeof(Row) + typical.key_size + typical.packed_size + index_entry);
}

void RankedRows::insert(std::size_t position, std::string_view sort_key, std::string_view packed) {
  if (few_.size() == most_rows_unindexed) {
    large_ = std::make_unique<Large>();
    for (const auto& row : few_) row->arrival = large_->arrivals++;
    large_->ends.push_back(few_.size());
    large_->blocks.push_back(std::exchange(few_, {}));
  }
  std::unique_ptr<Row, FreeRow> row(new (::operator new(sizeof(Row) + sort_key.size() + packed.size())) Row{
      large_ ? large_->arrivals++ : 0, static_cast<std::uint32_t>(sort_key.size()),
      static_cast<std::uint32_t>(packed.size())});
  copy_text(copy_text(reinterpret_cast<char*>(row.get() + 1), sort_key), packed);
  if (large_) return large_->insert(position, std::move(row));
  few_.insert(few_.begin() + position, std::move(row));
}

void RankedRows::erase(std::size_t position) {
  if (!large_) {
    few_.erase(few_.begin() + position);
    return;
  }
  large_->erase(position);
  if (large_->blocks.empty()) large_.reset();
}

void RankedRows::truncate(std::size_t rows) {
  while (size() > rows) erase(size() - 1);
}

void Serde<RankedRows>::write(ByteWriter& out, const RankedRows& rows) {
  out.varint(rows.size());
  for (std::size_t position = 0; position < rows.size(); ++position) {
    out.string(rows[position].sort_key());
    out.string(rows[position].packed());
  }
}

RankedRows Serde<RankedRows>::read(ByteReader& in) {
  RankedRows rows;
  for (std::size_t position = 0, count = in.count(); position < count; ++position) {
    const std::string_view sort_key = in.string();
    rows.insert(position, sort_key, in.string());
  }
  return rows;
}

}  // namespace weir
