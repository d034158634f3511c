#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <weir/connectors/files/file_listing.hpp>
#include <weir/connectors/files/part_committer.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/log.hpp>
#include <weir/core/serde.hpp>

namespace weir {
namespace {

class PartCommitter final : public Committer {
 public:
  PartCommitter(std::string folder, FileSinkOptions options, const JobContext& job, OperatorId sink)
      : folder_(std::move(folder)),
        options_(std::move(options)),
        job_(job),
        files_(*job.services.files),
        staging_(staging_folder(folder_, job, sink)),
        unmarked_path_(join_path(folder_, ".weir-unmarked-" + sink.hex())) {}

  void commit(const std::vector<Bytes>& committables, bool input_ended) override {
    std::vector<StagedPart> parts;
    std::set<std::string> buckets;
    Timestamp watermark = committables.empty() ? min_timestamp : max_timestamp;
    for (const Bytes& committable : committables) {
      auto part = from_bytes<StagedPart>(committable);
      watermark = std::min(watermark, part.watermark);
      if (part.name.empty()) continue;
      buckets.insert(part.bucket);
      parts.push_back(std::move(part));
    }
    if (input_ended) files_.make_folders(folder_);
    if (input_ended && options_.target_bucket) buckets.insert(*options_.target_bucket);
    if (options_.overwrite) {
      replace(parts, buckets);
    } else {
      publish(parts, buckets);
    }
    if (options_.success) mark_complete(buckets, watermark, input_ended);
  }

  void discard_uncommitted(const std::vector<Bytes>& keep) override {
    if (const auto target = files_.stat(folder_); target && !target->is_folder) {
      throw ConfigError(fmt::format("cannot write to '{}': it is a file, and output goes into a folder", folder_));
    }
    if (!files_.stat(staging_)) return;
    std::set<std::string> kept;
    for (const Bytes& committable : keep) kept.insert(from_bytes<StagedPart>(committable).name);
    for (const FileInfo& file : files_.list(staging_)) {
      if (!kept.contains(name_of(file.path))) files_.remove(file.path);
    }
    if (files_.list(staging_).empty()) files_.remove(staging_);
  }

 private:
  [[nodiscard]] std::string path_of(const std::string& bucket) const {
    return bucket.empty() ? folder_ : join_path(folder_, bucket);
  }
  [[nodiscard]] std::string staged_path(const StagedPart& part) const {
    return join_path(join_path(folder_, part.staging), part.name);
  }
  [[nodiscard]] std::string final_path(const StagedPart& part) const {
    return join_path(path_of(part.bucket), part.name);
  }

  void publish(const std::vector<StagedPart>& parts, const std::set<std::string>& buckets) {
    for (const std::string& bucket : buckets) files_.make_folders(path_of(bucket));
    std::set<std::string> names;
    for (const StagedPart& part : parts) {
      if (files_.stat(staged_path(part))) {
        files_.rename(staged_path(part), final_path(part));
      } else if (!published_.contains(part.name) && !files_.stat(final_path(part))) {
        report_missing(part);
      }
      names.insert(part.name);
    }
    for (const std::string& bucket : buckets) files_.sync_folder(path_of(bucket));
    published_ = std::move(names);
  }

  /// An earlier run's part may have been committed and then taken away by its consumer. This run's cannot.
  void report_missing(const StagedPart& part) const {
    if (part.job == job_.id.hex()) {
      throw PermanentError(fmt::format("'{}' was removed before it could be committed", staged_path(part)));
    }
    log::warn("'{}' is gone; taking it that an earlier run committed it", final_path(part));
  }

  /// The old files stay until all the new ones are durable.
  void replace(const std::vector<StagedPart>& parts, const std::set<std::string>& buckets) {
    try {
      publish(parts, buckets);
    } catch (const Error&) {
      for (const StagedPart& part : parts) {
        if (files_.stat(final_path(part))) files_.rename(final_path(part), staged_path(part));
      }
      throw;
    }
    for (const std::string& bucket : buckets) {
      for (const FileInfo& old : list_input_files(files_, path_of(bucket))) {
        if (!published_.contains(name_of(old.path))) files_.remove(old.path);
      }
      files_.sync_folder(path_of(bucket));
    }
  }

  /// The buckets that await their mark are kept in a file, as they must outlast the process.
  void mark_complete(const std::set<std::string>& written, Timestamp watermark, bool input_ended) {
    using DueTimes = std::map<std::string, Timestamp>;
    const SuccessPolicy& policy = *options_.success;
    const Timestamp now = job_.services.clock->now();
    const DueTimes before =
        files_.stat(unmarked_path_) ? from_bytes<DueTimes>(files_.read_file(unmarked_path_)) : DueTimes{};
    DueTimes due = before;
    for (const std::string& bucket : written) {
      const Timestamp start = policy.bucket_time && !input_ended ? policy.bucket_time(bucket) : now;
      if (input_ended || !bucket.empty()) due.try_emplace(bucket, saturating_add(start, policy.delay.count()));
    }
    std::erase_if(due, [&](const auto& entry) {
      const bool is_complete = input_ended || (policy.bucket_time ? watermark > entry.second : now >= entry.second);
      if (is_complete) mark(path_of(entry.first));
      return is_complete;
    });
    if (due == before) return;
    if (due.empty()) return files_.remove(unmarked_path_);
    files_.write_atomically(unmarked_path_, to_bytes(due));
  }

  void mark(const std::string& bucket_path) {
    const std::string path = join_path(bucket_path, options_.success->file_name);
    if (!files_.stat(bucket_path) || files_.stat(path)) return;
    files_.write_file(path, {});
    files_.sync_folder(bucket_path);
  }

  std::string folder_;
  FileSinkOptions options_;
  const JobContext& job_;
  FileSystem& files_;
  std::string staging_;
  std::string unmarked_path_;
  std::set<std::string> published_;  ///< By the last commit, which a restart repeats.
};

}  // namespace

std::string staging_folder(const std::string& folder, const JobContext& job, OperatorId sink) {
  return join_path(folder, ".weir-" + Id128::hash_of(sink.hex() + job.lineage).hex());
}

CommitterFactory make_part_committer(std::string folder, FileSinkOptions options) {
  return [folder = std::move(folder), options = std::move(options)](const JobContext& job, OperatorId sink) {
    return std::make_unique<PartCommitter>(folder, options, job, sink);
  };
}

}  // namespace weir
