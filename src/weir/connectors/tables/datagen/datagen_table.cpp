#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weir/connectors/tables/connector_support.hpp>
#include <weir/connectors/tables/datagen/datagen_table.hpp>
#include <weir/connectors/tables/datagen/generators.hpp>
#include <weir/core/serde.hpp>
#include <weir/table/column_batch.hpp>

namespace weir {
namespace {

struct DatagenSpec {
  std::vector<ColumnGenerator> columns;
  std::optional<std::uint64_t> rows;
  std::int64_t rows_per_second = 0;
  std::string salt;  ///< So that two tables of one job differ.
};

/// Every `step`th row of the table. It is part of the stored format.
struct DatagenPosition {
  std::uint64_t next = 0;
  std::uint64_t step = 1;
  std::uint64_t seed = 0;
};

class DatagenReader final : public SplitReader {
 public:
  DatagenReader(const DatagenSpec& spec, DatagenPosition position, OperatorContext& context)
      : spec_(spec),
        position_(position),
        context_(context),
        rate_(static_cast<double>(spec.rows_per_second) / static_cast<double>(position.step)),
        credit_(std::max(1.0, rate_)),
        credited_at_(context.job().services.clock->elapsed()) {}

  ReadResult read(std::size_t max_rows) override {
    const std::uint64_t end = spec_.rows.value_or(std::numeric_limits<std::uint64_t>::max());
    if (position_.next >= end) return {.status = ReadStatus::finished};
    const std::uint64_t left = (end - position_.next - 1) / position_.step + 1;
    const std::size_t count = take_credit(std::min<std::uint64_t>(max_rows, left));
    const Timestamp now = context_.now();
    if (count == 0) {
      context_.wake_at(now + static_cast<std::int64_t>(std::ceil((1 - credit_) / rate_ * 1000)));
      return {.status = ReadStatus::waiting};
    }
    Random random(position_.seed);
    std::vector<Column> columns;
    columns.reserve(spec_.columns.size());
    for (const ColumnGenerator& generate : spec_.columns)
      columns.push_back(generate({position_.next, position_.step, count, now}, random));
    position_ = {position_.next + count * position_.step, position_.step, random.next()};
    return {std::make_unique<ColumnBatch>(std::move(columns), count),
            count == left ? ReadStatus::finished : ReadStatus::more};
  }

  [[nodiscard]] Bytes position() const override { return to_bytes(position_); }

 private:
  /// Up to a second's rows may come at once, so a small table needs no waiting.
  std::size_t take_credit(std::size_t wanted) {
    const Nanos elapsed = context_.job().services.clock->elapsed();
    const std::chrono::duration<double> passed = elapsed - std::exchange(credited_at_, elapsed);
    credit_ = std::min(std::max(1.0, rate_), credit_ + passed.count() * rate_);
    const auto count = static_cast<std::size_t>(std::min(credit_, static_cast<double>(wanted)));
    credit_ -= static_cast<double>(count);
    return count;
  }

  const DatagenSpec& spec_;
  DatagenPosition position_;
  OperatorContext& context_;
  double rate_;
  double credit_;
  Nanos credited_at_;
};

class DatagenSource final : public Source {
 public:
  explicit DatagenSource(DatagenSpec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] bool bounded() const override { return spec_.rows.has_value(); }
  /// A table that fits in the first second's rows never waits, and so has watermarks that do not depend on the clock.
  [[nodiscard]] bool can_wait() const override {
    return !spec_.rows || *spec_.rows > static_cast<std::uint64_t>(spec_.rows_per_second);
  }

  [[nodiscard]] std::unique_ptr<SplitEnumerator> enumerate(const JobContext& job, int parallelism) const override {
    Random seeds(checksum(fmt::format("{} {}", job.id.hex(), spec_.salt)));
    const auto step = static_cast<std::uint64_t>(parallelism);
    std::vector<Split> splits;
    for (std::uint64_t first = 0; first < step; ++first) {
      splits.push_back({fmt::format("datagen {}", first + 1), to_bytes(DatagenPosition{first, step, seeds.next()})});
    }
    return fixed_splits(std::move(splits));
  }

  [[nodiscard]] std::unique_ptr<SplitReader> open(const Split& split, OperatorContext& context) const override {
    return std::make_unique<DatagenReader>(spec_, from_bytes<DatagenPosition>(split.position), context);
  }

 private:
  DatagenSpec spec_;
};

class DatagenTable final : public TableSource {
 public:
  DatagenTable(const CatalogTable& table, const TableContext& context) {
    const OptionReader options = options_of(table);
    refuse_metadata_columns(table, options);
    parallelism_ = parallelism_option(options, "scan.parallelism");
    spec_.salt = table.name.to_string();
    spec_.rows_per_second = options.integer("rows-per-second", 1).value_or(10'000);
    spec_.rows = options.integer("number-of-rows", 0);
    for (const CatalogColumn& column : table.columns) {
      FieldGenerator field;
      if (column.kind == ColumnKind::physical) {
        field = make_field_generator(column.type, options.within("fields").within(column.name), session_zone(context));
      }
      if (field.sequence_length)
        spec_.rows = std::min(spec_.rows.value_or(*field.sequence_length), *field.sequence_length);
      spec_.columns.push_back(std::move(field.generate));
    }
    options.reject_unknown();
  }

  [[nodiscard]] bool is_bounded() const override { return spec_.rows.has_value(); }
  [[nodiscard]] std::optional<int> parallelism() const override { return parallelism_; }

  [[nodiscard]] std::shared_ptr<const Source> scan(const ScanRequest& request) const override {
    DatagenSpec spec = spec_;
    spec.columns.clear();
    for (const std::size_t column : request.columns) spec.columns.push_back(spec_.columns[column]);
    return std::make_shared<DatagenSource>(std::move(spec));
  }

 private:
  DatagenSpec spec_;  ///< With an entry for each of the table's columns.
  std::optional<int> parallelism_;
};

}  // namespace

std::unique_ptr<TableSource> open_datagen_source(const CatalogTablePtr& table, const TableContext& context) {
  return std::make_unique<DatagenTable>(*table, context);
}

}  // namespace weir
