#include "tests/actors/test_jobs.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

#include <weir/checkpoint/operator_state.hpp>
#include <weir/connectors/files/file_sink.hpp>
#include <weir/core/file_system.hpp>
#include <weir/core/record_batch.hpp>

namespace weir::testing {
namespace {

using NumberBatch = RecordBatch<std::int64_t>;

const std::vector<std::int64_t>& numbers_of(const Batch& batch) {
  return static_cast<const NumberBatch&>(batch).records;
}

BatchPtr batch_of(std::vector<std::int64_t> numbers) {
  auto batch = std::make_unique<NumberBatch>();
  batch->records = std::move(numbers);
  return batch;
}

/// Split `i` holds the numbers that leave `i` when divided by the number of splits.
class NumberSource final : public Source {
 public:
  explicit NumberSource(Numbers numbers) : numbers_(numbers) {}

  [[nodiscard]] bool bounded() const override { return !numbers_.endless; }
  [[nodiscard]] std::unique_ptr<SplitEnumerator> enumerate(const JobContext&, int) const override {
    return std::make_unique<Enumerator>(numbers_);
  }
  [[nodiscard]] std::unique_ptr<SplitReader> open(const Split& split, OperatorContext&) const override {
    return std::make_unique<Reader>(numbers_, from_bytes<std::int64_t>(split.position));
  }

 private:
  struct Enumerator final : SplitEnumerator {
    explicit Enumerator(Numbers numbers) : numbers(numbers) {}

    std::vector<Split> discover() override {
      std::vector<Split> splits;
      for (; found < numbers.splits && (splits.empty() || !numbers.gradual); ++found) {
        splits.push_back({.name = std::to_string(found), .position = to_bytes(found)});
      }
      return splits;
    }
    [[nodiscard]] std::optional<Duration> discovery_interval() const override {
      return found < numbers.splits ? std::optional(Duration(3)) : std::nullopt;
    }
    [[nodiscard]] Bytes snapshot() const override { return to_bytes(found); }
    void restore(std::string_view snapshot) override { found = from_bytes<std::int64_t>(snapshot); }

    Numbers numbers;
    std::int64_t found = 0;
  };

  struct Reader final : SplitReader {
    Reader(Numbers numbers, std::int64_t next) : numbers(numbers), next(next) {}

    ReadResult read(std::size_t max_rows) override {
      std::vector<std::int64_t> rows;
      for (; next < numbers.count && rows.size() < max_rows; next += numbers.splits) rows.push_back(next);
      const ReadStatus at_end = numbers.endless ? ReadStatus::waiting : ReadStatus::finished;
      return {batch_of(std::move(rows)), next < numbers.count ? ReadStatus::more : at_end};
    }
    [[nodiscard]] Bytes position() const override { return to_bytes(next); }

    Numbers numbers;
    std::int64_t next;
  };

  Numbers numbers_;
};

struct NumberWatermarks final : WatermarkGenerator {
  void on_batch(Batch& batch, std::vector<WatermarkMark>& marks) override {
    marks.push_back({.rows = batch.size(), .watermark = numbers_of(batch).back()});
  }
  Timestamp on_periodic() override { return min_timestamp; }
};

struct MapNumbers final : Operator {
  explicit MapNumbers(std::function<std::int64_t(std::int64_t, int)> function) : function(std::move(function)) {}

  Work process(int, BatchPtr batch) override {
    for (std::int64_t& number : static_cast<NumberBatch&>(*batch).records)
      number = function(number, context().subtask().attempt);
    context().emit(std::move(batch));
    return {};
  }

  std::function<std::int64_t(std::int64_t, int)> function;
};

struct RunningCount final : Operator {
  void open() override { counts = &context().state().keyed<std::int64_t, std::int64_t>("counts"); }

  Work process(int, BatchPtr batch) override {
    context().counter("counted") += std::ssize(numbers_of(*batch));
    for (std::int64_t& number : static_cast<NumberBatch&>(*batch).records) {
      const std::int64_t key = number % NumberJob::keys;
      number = key * 1000 + ++counts->find_or_insert(key).value;
    }
    context().emit(std::move(batch));
    return {};
  }

  KeyedTable<std::int64_t, std::int64_t>* counts = nullptr;
};

struct WindowSum final : Operator {
  void open() override { sums = &context().state().sliced<std::int64_t, std::int64_t>("sums"); }

  Work process(int, BatchPtr batch) override {
    for (std::int64_t number : numbers_of(*batch)) {
      sums->at(number / 20 * 20 + 19).find_or_insert(number % NumberJob::keys).value += number;
    }
    return {};
  }

  Work on_watermark(Timestamp watermark) override {
    std::vector<std::int64_t> fired;
    for (auto end = sums->first(); end && *end <= watermark; end = sums->first()) {
      const auto& table = sums->at(*end);
      table.for_each([&](EntryId id) { fired.push_back(*end * 1'000'000 + table.key(id) * 10'000 + table.value(id)); });
      sums->drop(*end);
    }
    context().emit(batch_of(std::move(fired)));
    return {};
  }

  SlicedTable<std::int64_t, std::int64_t>* sums = nullptr;
};

struct Intersect final : Operator {
  void open() override { unmatched = &context().state().keyed<std::int64_t, NoValue>("unmatched"); }

  Work process(int, BatchPtr batch) override {
    std::vector<std::int64_t> matched;
    for (std::int64_t number : numbers_of(*batch)) {
      const auto entry = unmatched->find_or_insert(number);
      if (entry.inserted) continue;
      matched.push_back(number);
      unmatched->erase(entry.id);
    }
    context().emit(batch_of(std::move(matched)));
    return {};
  }

  KeyedTable<std::int64_t, NoValue>* unmatched = nullptr;
};

struct BufferNumbers : Operator {
  void open() override { held = &context().state().list<std::int64_t>("held"); }

  Work process(int, BatchPtr batch) override {
    std::ranges::copy(numbers_of(*batch), std::back_inserter(*held));
    return held->size() < 15 ? Work() : finish();
  }

  Work finish() override {
    context().emit(batch_of(std::exchange(*held, {})));
    return {};
  }

  std::vector<std::int64_t>* held = nullptr;
};

struct UnitedBuffer final : BufferNumbers {
  void open() override {
    held = &context().state().list<std::int64_t>("held", Redistribution::union_all);
    const auto& subtask = context().subtask();
    const auto own = KeyGroupRange::of_subtask(subtask.index, subtask.parallelism, subtask.key_groups);
    std::erase_if(*held, [&](std::int64_t number) {
      return !own.contains(key_group_of(key_hash_code(number % NumberJob::keys), subtask.key_groups));
    });
  }
};

struct AddBroadcast final : Operator {
  explicit AddBroadcast(std::size_t count) : count(count) {}

  void open() override {
    held = &context().state().list<std::int64_t>("held");
    terms = &context().state().list<std::int64_t>("terms", Redistribution::broadcast);
  }

  Work process(int input, BatchPtr batch) override {
    std::ranges::copy(numbers_of(*batch), std::back_inserter(input == 0 ? *held : *terms));
    return terms->size() < count ? Work() : finish();
  }

  Work finish() override {
    for (std::int64_t& number : *held) number = std::accumulate(terms->begin(), terms->end(), number * 1000);
    context().emit(batch_of(std::exchange(*held, {})));
    return {};
  }

  std::size_t count;
  std::vector<std::int64_t>* held = nullptr;
  std::vector<std::int64_t>* terms = nullptr;
};

template <class Kind>
OperatorLogic logic_of() {
  return {.make = [] { return std::make_unique<Kind>(); }};
}

StreamEdge keyed_by_remainder(NodeId from, std::int64_t divisor, int input = 0) {
  const Router router = [divisor](const Batch& batch, int, std::span<std::int32_t> targets) {
    std::ranges::transform(numbers_of(batch), targets.begin(),
                           [&](std::int64_t n) { return key_hash_code(n % divisor); });
  };
  return {.from = from, .input = input, .partitioning = Partitioning{ShipStrategy::hash, router}};
}

}  // namespace

NodeId NumberJob::add(const std::string& name, OperatorLogic logic, std::vector<StreamEdge> inputs) {
  return graph.add({.name = name, .logic = std::move(logic), .inputs = std::move(inputs), .uid = name});
}

NodeId NumberJob::source(const std::string& name, Numbers numbers) {
  OperatorLogic logic{.source = std::make_shared<NumberSource>(numbers)};
  if (!numbers.gradual) logic.watermarks.make_generator = [](auto&) { return std::make_unique<NumberWatermarks>(); };
  return add(name, std::move(logic), {});
}

NodeId NumberJob::map(const std::string& name, StreamEdge input,
                      std::function<std::int64_t(std::int64_t, int)> function) {
  return add(name, {.make = [function = std::move(function)] { return std::make_unique<MapNumbers>(function); }},
             {std::move(input)});
}

NodeId NumberJob::running_count(const std::string& name, NodeId input) {
  return add(name, logic_of<RunningCount>(), {keyed_by_remainder(input, keys)});
}

NodeId NumberJob::window_sum(const std::string& name, NodeId input) {
  return add(name, logic_of<WindowSum>(), {keyed_by_remainder(input, keys)});
}

NodeId NumberJob::intersect(const std::string& name, NodeId left, NodeId right) {
  constexpr std::int64_t whole_number = std::int64_t{1} << 62U;
  return add(name, logic_of<Intersect>(),
             {keyed_by_remainder(left, whole_number), keyed_by_remainder(right, whole_number, 1)});
}

NodeId NumberJob::buffer(const std::string& name, StreamEdge input) {
  return add(name, logic_of<BufferNumbers>(), {std::move(input)});
}

NodeId NumberJob::united_buffer(const std::string& name, NodeId input) {
  return add(name, logic_of<UnitedBuffer>(), {keyed_by_remainder(input, keys)});
}

NodeId NumberJob::add_broadcast(const std::string& name, NodeId numbers, NodeId broadcast, std::size_t count) {
  StreamEdge terms = via(broadcast, ShipStrategy::broadcast);
  terms.input = 1;
  return add(name, {.make = [count] { return std::make_unique<AddBroadcast>(count); }}, {{numbers}, terms});
}

NodeId NumberJob::sink(const std::string& name, StreamEdge input, const std::string& folder, bool overwrite) {
  const LineWriter write = [](const Batch& batch, TextBuffer& out) {
    for (std::int64_t number : numbers_of(batch)) out.append(std::to_string(number) + "\n");
  };
  return add(name, make_file_sink(folder, write, {.overwrite = overwrite}), {std::move(input)});
}

StreamEdge via(NodeId from, ShipStrategy strategy) { return {.from = from, .partitioning = Partitioning{strategy}}; }

NumberJob counting_job(Numbers numbers, const std::string& folder) {
  NumberJob job;
  job.sink("sink", {job.running_count("count", job.source("numbers", numbers))}, folder);
  return job;
}

NumberJob endless_job() {
  NumberJob job;
  job.running_count("count", job.source("numbers", {.endless = true}));
  return job;
}

std::vector<std::int64_t> expected_counts(std::int64_t count) {
  std::vector<std::int64_t> counts;
  for (std::int64_t n = 0; n < count; ++n) counts.push_back(n % NumberJob::keys * 1000 + n / NumberJob::keys + 1);
  std::ranges::sort(counts);
  return counts;
}

std::vector<std::int64_t> numbers_in(FileSystem& files, const std::string& folder) {
  std::vector<std::int64_t> numbers;
  if (!files.stat(folder)) return numbers;
  for (const FileInfo& file : files.list(folder)) {
    if (file.is_folder || name_of(file.path).starts_with('.')) continue;
    std::istringstream lines(files.read_file(file.path));
    for (std::int64_t number = 0; lines >> number;) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace weir::testing
