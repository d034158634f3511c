#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weir/checkpoint/snapshot.hpp>
#include <weir/core/services.hpp>

namespace weir {

/// Packs one snapshot's segments into state files, which I/O threads write and sync. A state file is "WEIRSTAT", a
/// 32-bit version, and the segments. Destroying the writer abandons the files that are not yet written.
class SegmentWriter {
 public:
  struct Destination {
    /// If empty, segments are held in memory.
    std::string folder;
    /// The start of the files' names.
    std::string prefix;
    /// Segments that together are no larger are held in memory too.
    std::uint64_t inline_limit = 0;
  };

  /// `wake` is called from an I/O thread whenever a file is done.
  SegmentWriter(Destination destination, Services services, std::function<void()> wake);
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;
  ~SegmentWriter();

  /// The segment may be read once the writer is done.
  [[nodiscard]] std::shared_ptr<const StateSegment> add(Bytes records);
  /// Whether the disk is so far behind that more should wait.
  [[nodiscard]] bool saturated() const;
  /// After the last segment.
  void close();
  /// Throws Error if a write has failed.
  [[nodiscard]] bool done() const;

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  [[nodiscard]] std::uint64_t total_bytes() const { return total_bytes_; }

 private:
  struct Progress;
  void write_gathered();

  Destination destination_;
  Services services_;
  std::shared_ptr<Progress> progress_;
  std::vector<std::shared_ptr<StateSegment>> gathered_;
  std::uint64_t gathered_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::vector<std::string> files_;
};

/// Reads segments back, and checks them before anything looks at them.
class SegmentReader {
 public:
  explicit SegmentReader(FileSystem& files) : files_(files) {}
  /// Until the next call. Throws RestoreError, naming the file, if it is missing, cut short, corrupt or too new.
  [[nodiscard]] std::string_view read(const StateSegment& segment);

 private:
  void open(const std::string& path);

  FileSystem& files_;
  std::string path_;
  std::unique_ptr<InputFile> file_;
  std::uint64_t file_size_ = 0;
  Bytes buffer_;
};

}  // namespace weir
