#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <map>
#include <utility>

#include <fmt/format.h>

#include <weir/connectors/files/file_listing.hpp>
#include <weir/connectors/tables/connector_support.hpp>
#include <weir/connectors/tables/filesystem/file_table.hpp>
#include <weir/connectors/tables/filesystem/rejections.hpp>
#include <weir/core/spelling.hpp>
#include <weir/table/cast.hpp>

namespace weir {
namespace {

struct FileMetadata {
  std::string_view key;
  DataType type;
  Value (*of)(const FileInfo& file);
};

const FileMetadata& find_file_metadata(const CatalogTable& table, const CatalogColumn& column) {
  static const std::array<FileMetadata, 4> all{{
      {"file.path", DataType::string(),
       [](const FileInfo& f) { return Value(std::filesystem::absolute(f.path).lexically_normal().string()); }},
      {"file.name", DataType::string(), [](const FileInfo& f) { return Value(name_of(f.path)); }},
      {"file.size", DataType::bigint(), [](const FileInfo& f) { return Value(static_cast<std::int64_t>(f.size)); }},
      {"file.modification-time", DataType::timestamp_ltz(3), [](const FileInfo& f) { return Value(f.modified); }},
  }};
  std::vector<std::string> keys;
  for (const FileMetadata& metadata : all) {
    keys.emplace_back(metadata.key);
    if (metadata.key != column.metadata_key) continue;
    if (can_cast(metadata.type, column.type)) return metadata;
    options_of(table).fail(fmt::format("the metadata '{}' is {}, which cannot be cast to the column '{}'", metadata.key,
                                       metadata.type.name(), column.name));
  }
  options_of(table).fail(fmt::format("there is no metadata '{}'.{} The metadata keys are {}.", column.metadata_key,
                                     did_you_mean(column.metadata_key, keys), fmt::join(keys, ", ")));
}

/// What all the readers of one scan share.
struct FileScan {
  std::shared_ptr<const FileTable> table;
  std::vector<std::size_t> columns;        ///< Of the table.
  std::vector<std::size_t> record_fields;  ///< Those of them that records hold, as the format counts them.
  std::atomic<bool> has_warned = false;
};

/// Adds to a format's columns those that are the same for a whole file: partition values and metadata.
class TableFileDecoder final : public FileDecoder {
 public:
  TableFileDecoder(FileScan& scan, BlockReader& file, const FileInfo& info, OperatorContext& context)
      : rejections_(*scan.table, file, context, scan.has_warned),
        records_(scan.table->format->open(file, scan.record_fields, rejections_)) {
    const FileTable& table = *scan.table;
    const std::vector<Value> partition = table.partitions.values_in(parent_of(info.path));
    for (std::size_t position = 0; position < scan.columns.size(); ++position) {
      const CatalogColumn& column = table.table->columns[scan.columns[position]];
      if (const auto key = find_field(table.partitions.keys(), column.name)) {
        constants_.push_back({position, column.type, partition[*key]});
      } else if (column.kind == ColumnKind::metadata) {
        const FileMetadata& metadata = find_file_metadata(*table.table, column);
        constants_.push_back(
            {position, column.type, cast_value(metadata.of(info), metadata.type, column.type, table.zone)});
      }
    }
  }

  Decoded decode(const Block& block, std::size_t max_records) override {
    Decoded decoded = records_->decode(block, max_records);
    if (constants_.empty() || !decoded.batch) return decoded;
    auto& batch = static_cast<ColumnBatch&>(*decoded.batch);
    std::vector<ColumnPtr> columns = batch.columns();
    for (const auto& [position, type, value] : constants_) {
      columns.insert(columns.begin() + position, share(Column::constant(type, value, batch.size())));
    }
    batch = ColumnBatch(std::move(columns), batch.size(), batch.kinds());
    return decoded;
  }

  void flush() override { rejections_.flush(); }
  [[nodiscard]] bool can_split() const override { return records_->can_split(); }
  void seek_record(BlockReader& file, std::uint64_t offset) override { records_->seek_record(file, offset); }

 private:
  struct Constant {
    std::size_t position = 0;
    DataType type;
    Value value;
  };

  Rejections rejections_;
  std::unique_ptr<FileDecoder> records_;
  std::vector<Constant> constants_;  ///< By position.
};

void prune_partitions(std::vector<FileInfo>& files, const PartitionScheme& scheme, const PartitionFilter& filter) {
  std::map<std::string, std::uint32_t> row_of;
  std::vector<std::vector<Value>> partitions;
  for (const FileInfo& file : files) {
    const auto [place, is_new] = row_of.try_emplace(parent_of(file.path), partitions.size());
    if (is_new) partitions.push_back(scheme.values_in(place->first));
  }
  std::vector<bool> is_wanted(partitions.size());
  for (const std::uint32_t row : filter(ColumnBatch::from_rows(types_of(scheme.keys()), partitions)))
    is_wanted[row] = true;
  std::erase_if(files, [&](const FileInfo& file) { return !is_wanted[row_of.at(parent_of(file.path))]; });
}

class FileTableSource final : public TableSource {
 public:
  FileTableSource(const CatalogTablePtr& table, const TableContext& context)
      : table_(std::make_shared<FileTable>(table, context)), files_(*context.files) {
    for (const CatalogColumn& column : table->columns) {
      if (column.kind == ColumnKind::metadata) find_file_metadata(*table, column);
    }
  }

  [[nodiscard]] bool is_bounded() const override { return !table_->reading.monitor_interval; }
  [[nodiscard]] bool is_insert_only() const override { return table_->format->is_insert_only(); }
  [[nodiscard]] std::optional<int> parallelism() const override {
    return is_insert_only() ? std::nullopt : std::optional(1);
  }

  [[nodiscard]] std::optional<std::uint64_t> estimated_bytes() const override {
    if (!is_bounded() || !files_.stat(table_->path)) return std::nullopt;
    std::uint64_t total = 0;
    for (const FileInfo& file : list_input_files(files_, table_->path, table_->reading.path_pattern))
      total += file.size;
    return total;
  }

  [[nodiscard]] std::shared_ptr<const Source> scan(const ScanRequest& request) const override {
    auto scan = std::make_shared<FileScan>();
    scan->table = table_;
    scan->columns = request.columns;
    const std::vector<std::size_t>& held = table_->record_columns;
    for (const std::size_t column : request.columns) {
      const auto found = std::ranges::lower_bound(held, column);
      if (found != held.end() && *found == column) scan->record_fields.push_back(found - held.begin());
    }
    FileSourceSpec spec{.path = table_->path, .options = table_->reading};
    spec.make_decoder = [scan](BlockReader& file, const FileInfo& info, OperatorContext& context) {
      return std::make_unique<TableFileDecoder>(*scan, file, info, context);
    };
    if (request.partition_filter && !table_->partitions.keys().empty()) {
      spec.prune = [table = table_, filter = request.partition_filter](std::vector<FileInfo>& files) {
        prune_partitions(files, table->partitions, filter);
      };
    }
    return make_file_source(std::move(spec));
  }

  [[nodiscard]] CommitterFactory committer() const override {
    return table_->rejected_path ? make_part_committer(*table_->rejected_path, {.target_bucket = ""})
                                 : CommitterFactory();
  }

 private:
  std::shared_ptr<const FileTable> table_;
  FileSystem& files_;
};

}  // namespace

std::unique_ptr<TableSource> open_file_table_source(const CatalogTablePtr& table, const TableContext& context) {
  return std::make_unique<FileTableSource>(table, context);
}

}  // namespace weir
