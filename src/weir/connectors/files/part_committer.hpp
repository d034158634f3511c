#pragma once

#include <string>

#include <weir/connectors/files/file_sink.hpp>
#include <weir/operators/sink.hpp>

namespace weir {

/// A file sink's committable, and so part of the stored format. Without a name, it only reports a watermark.
struct StagedPart {
  std::string job;
  std::string staging;  ///< The name of the hidden folder that holds it.
  std::string name;
  std::string bucket;
  Timestamp watermark = max_timestamp;
};

/// The hidden folder where a sink's parts wait. Runs that resume one another share it, so that each
/// clears away what a killed one left; no other job touches it.
[[nodiscard]] std::string staging_folder(const std::string& folder, const JobContext& job, OperatorId sink);

/// The second phase of writing files: renames staged parts into their buckets.
[[nodiscard]] CommitterFactory make_part_committer(std::string folder, FileSinkOptions options);

}  // namespace weir
