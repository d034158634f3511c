#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <weir/core/bytes.hpp>
#include <weir/operators/operator.hpp>

namespace weir {

/// A scratch file. It is made at the first append and unlinked at once, so that not even a crash leaves it behind.
/// One thread appends; once it has stopped, any may read.
class SpillFile {
 public:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
  };

  SpillFile(FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}
  /// In the job's folder for spilled data.
  explicit SpillFile(const OperatorContext& context);

  [[nodiscard]] Extent append(std::string_view data);
  /// Replaces what `into` holds.
  void read(Extent extent, Bytes& into) const;

 private:
  FileSystem& files_;
  std::string path_;
  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<InputFile> input_;
  std::uint64_t size_ = 0;
};

}  // namespace weir
