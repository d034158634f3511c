#include <algorithm>
#include <array>
#include <cstring>

#include <weir/sql/runtime/ranking/external_sorter.hpp>
#include <weir/sql/runtime/rows/row_output.hpp>
#include <weir/sql/runtime/rows/spilled_blocks.hpp>

namespace weir {
namespace {

constexpr std::size_t least_sort_memory = 1 << 20;
constexpr std::size_t largest_run_in_memory = 4 << 20;

}  // namespace

/// A row and its sort key, which are stored one after the other, each with its length.
struct SortRecord {
  explicit SortRecord(ByteReader& in) {
    const char* start = in.rest().data();
    key = in.string();
    row = in.string();
    stored = {start, in.rest().data()};
  }
  /// The key's first bytes as a number, which settles most comparisons without reading the record.
  [[nodiscard]] UInt128 prefix() const {
    std::array<std::uint64_t, 2> words{};
    if (!key.empty()) std::memcpy(words.data(), key.data(), std::min(key.size(), sizeof words));
    return UInt128{__builtin_bswap64(words[0])} << 64 | __builtin_bswap64(words[1]);
  }

  std::string_view key;
  std::string_view row;
  std::string_view stored;
};

struct SortEntry {
  /// The earlier arrival wins a tie.
  [[nodiscard]] bool operator<(const SortEntry& other) const {
    if (prefix != other.prefix) return prefix < other.prefix;
    const int order = key_size <= sizeof prefix ? 0 : key().compare(other.key());
    return order != 0 ? order < 0 : arrival < other.arrival;
  }
  [[nodiscard]] std::string_view key() const { return {key_data, key_size}; }

  static SortEntry of(const SortRecord& record, std::size_t arrival) {
    return {record.prefix(), record.key.data(), static_cast<std::uint32_t>(record.key.size()),
            static_cast<std::uint32_t>(arrival)};
  }

  UInt128 prefix;
  const char* key_data;
  std::uint32_t key_size;
  std::uint32_t arrival;
};

/// Sorted records, in memory or in a file, which are read once.
class ExternalSorter::Run {
 public:
  explicit Run(Bytes records) : block_(std::move(records)), rest_(block_) {}
  Run(SpilledBlocks file, int merges) : level(merges), file_(std::move(file)) {}

  /// False at the end. The record before it is gone.
  bool advance() {
    if (rest_.at_end()) {
      if (!file_ || !file_->read(block_)) return false;
      rest_ = ByteReader(block_);
    }
    record.emplace(rest_);
    return true;
  }

  std::optional<SortRecord> record;
  int level = 0;  ///< How often its rows have been merged.

 private:
  std::optional<SpilledBlocks> file_;
  Bytes block_;
  ByteReader rest_{{}};
};

class ExternalSorter::Merger {
 public:
  explicit Merger(std::span<const std::unique_ptr<Run>> runs) : runs_(runs) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i]->advance()) heap_.push_back(SortEntry::of(*runs[i]->record, i));
    }
    std::sort(heap_.begin(), heap_.end());
  }

  [[nodiscard]] bool done() const { return heap_.empty(); }
  [[nodiscard]] const SortRecord& front() const { return *runs_[heap_.front().arrival]->record; }

  void pop() {
    Run& run = *runs_[heap_.front().arrival];
    if (run.advance()) return sink(SortEntry::of(*run.record, heap_.front().arrival));
    const SortEntry last = heap_.back();
    heap_.pop_back();
    if (!heap_.empty()) sink(last);
  }

 private:
  // Replacing the top in one pass halves the comparisons of a pop and a push.
  void sink(const SortEntry& entry) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
      if (entry < heap_[child]) break;
      heap_[std::exchange(hole, child)] = heap_[child];
    }
    heap_[hole] = entry;
  }

  std::span<const std::unique_ptr<Run>> runs_;
  std::vector<SortEntry> heap_;
};

ExternalSorter::ExternalSorter(std::vector<DataType> types, std::vector<SortField> order, OperatorContext& context)
    : context_(context),
      codec_(std::move(types)),
      order_(std::move(order)),
      memory_(std::max<std::size_t>(context.subtask().managed_memory, least_sort_memory)) {}

ExternalSorter::~ExternalSorter() = default;

// Half of the memory holds sorted runs. The rest is for the run being sorted, and for the files' blocks.
Work ExternalSorter::add(const ColumnBatch& batch) {
  buffer(batch);
  if (bytes_in_memory_ < memory_ / 2) co_return;
  co_await merge_into_file(files_, 1);
  bytes_in_memory_ = 0;
  const std::size_t fan_in = std::clamp<std::size_t>(memory_ / 8 / SpilledBlocks::block_bytes, 4, 64);
  while (files_ >= fan_in && runs_[files_ - fan_in]->level == runs_.back()->level) {
    co_await merge_into_file(files_ - fan_in, runs_.back()->level + 1);
  }
}

void ExternalSorter::buffer(const ColumnBatch& batch) {
  order_.encode(batch, keys_);
  codec_.encode(batch, rows_);
  const std::size_t full = std::min(memory_ / 32, largest_run_in_memory);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    unsorted_.string(keys_[row]);
    unsorted_.string(rows_[row]);
    if (unsorted_.size() >= full) seal_run();
  }
}

void ExternalSorter::seal_run() {
  std::vector<std::string_view> stored;
  std::vector<SortEntry> entries;
  for (ByteReader in(unsorted_.view()); !in.at_end();) {
    const SortRecord record(in);
    entries.push_back(SortEntry::of(record, stored.size()));
    stored.push_back(record.stored);
  }
  std::sort(entries.begin(), entries.end());
  Bytes sorted;
  sorted.reserve(unsorted_.size());
  for (const SortEntry& entry : entries) sorted += stored[entry.arrival];
  bytes_in_memory_ += sorted.size();
  runs_.push_back(std::make_unique<Run>(std::move(sorted)));
  unsorted_.clear();
}

Work ExternalSorter::merge_into_file(std::size_t first_run, int level) {
  SpilledBlocks file(std::make_shared<SpillFile>(context_));
  const std::span<const std::unique_ptr<Run>> all = runs_;
  for (Merger merger(all.subspan(first_run)); !merger.done(); merger.pop()) {
    file.writer().raw(merger.front().stored);
    if (file.end_record()) co_await Pause::output;
  }
  file.seal();
  runs_.resize(first_run);
  runs_.push_back(std::make_unique<Run>(std::move(file), level));
  files_ = runs_.size();
}

ColumnBatch ExternalSorter::next(std::size_t rows) {
  if (!output_) {
    seal_run();
    output_ = std::make_unique<Merger>(runs_);
  }
  RowOutput sorted(codec_.types());
  for (; !output_->done() && sorted.size() < rows; output_->pop()) sorted.add(RowKind::insert, output_->front().row);
  return sorted.take();
}

}  // namespace weir
