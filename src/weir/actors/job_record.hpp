#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <weir/actors/job_status.hpp>
#include <weir/actors/job_storage.hpp>
#include <weir/actors/runtime.hpp>
#include <weir/graph/execution_graph.hpp>

namespace weir {

/// A client's wish for a checkpoint or a savepoint.
struct SnapshotRequest {
  enum class Kind { checkpoint, savepoint, cancel, stop, drain };
  [[nodiscard]] bool stops() const { return kind == Kind::stop || kind == Kind::drain; }

  Kind kind = Kind::checkpoint;
  std::string folder;
  /// Its `failure` says why there is none. Guarded by the job's record.
  std::optional<CheckpointStatus> answer;
};
using SnapshotRequestPtr = std::shared_ptr<SnapshotRequest>;

/// All of a job that outlives its JobMasters: its graph, its storage, what clients have asked, and how it stands.
/// Any thread may call it. Only the JobMaster with the highest token can change it.
class JobRecord {
 public:
  /// Throws ConfigError if the job's options are wrong.
  JobRecord(JobId id, JobGraph graph, Services services);

  [[nodiscard]] JobId id() const { return id_; }
  [[nodiscard]] const ExecutionGraph& graph() const { return graph_; }
  [[nodiscard]] const Configuration& options() const { return graph_.job().configuration; }
  [[nodiscard]] JobStorage& storage() { return storage_; }

  // For clients.
  [[nodiscard]] JobStatus status() const;
  [[nodiscard]] JobState state() const;
  /// Waits for the end, or no longer than `limit`.
  [[nodiscard]] std::optional<JobResult> result(std::optional<Duration> limit) const;
  void cancel();
  /// An empty `folder` is the job's default for savepoints. Throws ConfigError if it has none.
  SnapshotRequestPtr request(SnapshotRequest::Kind kind, const std::string& folder);
  [[nodiscard]] CheckpointStatus await(const SnapshotRequest& request) const;

  // For JobMasters.
  /// False if the job has ended, or a later leader has claimed it.
  [[nodiscard]] bool claim(FencingToken token, Address master);
  void update(FencingToken token, const std::function<void(JobStatus&)>& change);
  [[nodiscard]] bool is_cancelled() const;
  /// Whether a client has been given a stopping savepoint, after which the job must not run on.
  [[nodiscard]] bool is_stopped(FencingToken token) const;
  /// The oldest that has no answer, or null.
  [[nodiscard]] SnapshotRequestPtr next_request() const;
  void answer(FencingToken token, const SnapshotRequestPtr& request, CheckpointStatus outcome);
  /// Takes `result`'s own fields and its state; the rest is the status so far. Only the first call counts.
  void finish(JobResult result);

 private:
  const JobId id_;
  const ExecutionGraph graph_;
  Clock& clock_;
  const Nanos submitted_at_;
  JobStorage storage_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  FencingToken token_ = 0;
  Address master_;
  JobStatus status_;
  std::optional<JobResult> result_;
  bool cancelled_ = false;
  bool stopped_ = false;
  std::deque<SnapshotRequestPtr> requests_;
};

}  // namespace weir
