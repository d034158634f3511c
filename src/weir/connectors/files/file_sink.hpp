#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <weir/connectors/line_writer.hpp>
#include <weir/core/time.hpp>
#include <weir/operators/operator_spec.hpp>

namespace weir {

/// When a part file is closed and the next begun. Every checkpoint closes it too.
struct RollingPolicy {
  std::uint64_t max_size = std::uint64_t{128} << 20;
  Duration max_age = std::chrono::minutes(30);
  Duration max_inactivity = std::chrono::minutes(30);
};

/// Marks each bucket that is complete with an empty file. The end of the input completes them all.
struct SuccessPolicy {
  std::string file_name = "_SUCCESS";
  Duration delay{0};
  /// If set, a bucket is complete once the watermark has passed this time of it plus the delay. Otherwise it is
  /// complete that long after its first file was committed.
  std::function<Timestamp(std::string_view bucket)> bucket_time;
};

struct FileSinkOptions {
  RollingPolicy rolling;
  std::string suffix;  ///< Of the files' names, such as ".txt".
  std::string header;  ///< What each file starts with.
  std::optional<SuccessPolicy> success;
  /// For batch mode: once the new files are in place, the old ones in their buckets are removed.
  bool overwrite = false;
  /// A bucket that is overwritten and marked even if no row goes to it.
  std::optional<std::string> target_bucket;
};

/// The folders below a sink's own that rows can go to.
class Buckets {
 public:
  virtual ~Buckets() = default;
  /// Where to append lines for a relative folder, or for "", the sink's own. It lasts until the next call.
  [[nodiscard]] virtual TextBuffer& lines_of(std::string_view bucket) = 0;
};

/// Appends each row of a batch to its bucket. Each subtask calls a copy of its own.
using BucketWriter = std::function<void(const Batch& batch, Buckets& buckets)>;

/// Writes part files into a folder, exactly once. They wait under hidden names until a checkpoint has completed or the
/// job has finished, and are then renamed into place.
[[nodiscard]] OperatorLogic make_file_sink(const std::string& folder, LineWriter writer, FileSinkOptions options = {});
[[nodiscard]] OperatorLogic make_bucketed_file_sink(const std::string& folder, BucketWriter writer,
                                                    FileSinkOptions options = {});

}  // namespace weir
