#pragma once

#include <atomic>
#include <optional>

#include <weir/connectors/files/part_writer.hpp>
#include <weir/connectors/formats/bad_records.hpp>
#include <weir/connectors/tables/filesystem/file_table.hpp>

namespace weir {

/// The bad records of one split. Unless the table ignores parse errors, the first fails the job. Otherwise they are
/// counted, and if the table asks for it, kept in files that are committed like a sink's.
class Rejections final : public BadRecords {
 public:
  /// `has_warned` is shared by the table's readers, so that they show one example between them.
  Rejections(const FileTable& table, const BlockReader& file, OperatorContext& context, std::atomic<bool>& has_warned)
      : table_(table), file_(file), context_(context), has_warned_(has_warned) {}

  void skip(std::string_view record, std::string_view problem) override;
  void null_fields(std::string_view record, std::uint64_t fields, std::string_view problem) override;

  /// Before a checkpoint, and at the end.
  void flush();

 private:
  void reject(std::string_view record, std::string_view problem);

  const FileTable& table_;
  const BlockReader& file_;
  OperatorContext& context_;
  std::atomic<bool>& has_warned_;
  std::optional<PartWriter> kept_;
  std::optional<std::uint64_t> last_offset_;
};

}  // namespace weir
