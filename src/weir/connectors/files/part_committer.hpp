#pragma once

#include <string>

#include <weir/connectors/files/file_sink.hpp>
#include <weir/core/file_system.hpp>
#include <weir/operators/sink.hpp>

namespace weir {

/// A file sink's committable, and so part of the stored format. Without a name, it only reports a watermark.
struct StagedPart {
  std::string job;
  std::string prefix;
  std::string name;
  std::string bucket;
  Timestamp watermark = max_timestamp;
};

/// A part waits in its bucket under a hidden name that starts with this, since a rename between folders need not
/// survive a power cut. A resumed run has the same prefix, and so clears away what a killed one left.
[[nodiscard]] std::string staging_prefix(const JobContext& job, OperatorId sink);

[[nodiscard]] inline std::string bucket_path(const std::string& folder, const std::string& bucket) {
  return bucket.empty() ? folder : join_path(folder, bucket);
}

/// The second phase of writing files: renames staged parts into their buckets.
[[nodiscard]] CommitterFactory make_part_committer(std::string folder, FileSinkOptions options);

}  // namespace weir
