#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include <weir/operators/channel.hpp>

namespace weir {

/// Memory that BLOCKING results share, from any thread.
struct ResultMemory {
  explicit ResultMemory(std::int64_t bytes) : free(bytes) {}
  std::atomic<std::int64_t> free;
};

/// The BLOCKING output of one attempt of one producer: a channel for each consumer. What does not fit the memory goes
/// to one file at `spill_path`, whose folder is made if need be. Memory and file are freed with the last channel.
[[nodiscard]] std::vector<std::shared_ptr<Channel>> make_blocking_result(std::size_t consumers,
                                                                         std::shared_ptr<ResultMemory> memory,
                                                                         FileSystem& files, std::string spill_path);

}  // namespace weir
