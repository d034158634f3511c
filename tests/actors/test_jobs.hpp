#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <weir/core/file_system.hpp>
#include <weir/graph/stream_graph.hpp>

/// Jobs over whole numbers, built from the engine's own interfaces. Each node's name is also its uid.
namespace weir::testing {

struct Numbers {
  std::int64_t count = 120;
  int splits = 4;
  /// After its numbers it waits for more, which never come.
  bool endless = false;
  /// Finds one split in each discovery, instead of all in the first.
  bool gradual = false;
};

class NumberJob {
 public:
  /// The numbers from 0 up to `count`, each with itself as its timestamp.
  NodeId source(const std::string& name, Numbers numbers = {});
  /// `function` is given each number and the subtask's attempt.
  NodeId map(const std::string& name, StreamEdge input, std::function<std::int64_t(std::int64_t, int)> function);
  /// For each number, its key times 1000 plus how many with that key have come.
  NodeId running_count(const std::string& name, NodeId input);
  /// For each key and each 20 ms of event time: the window's end times 10^6, plus the key times 10^4, plus the sum.
  NodeId window_sum(const std::string& name, NodeId input);
  /// Each number that has come on both inputs.
  NodeId intersect(const std::string& name, NodeId left, NodeId right);
  /// Passes numbers on late, from a buffer in operator state.
  NodeId buffer(const std::string& name, StreamEdge input);
  /// The same from union state, of which a restored subtask keeps the numbers that its key groups get.
  NodeId united_buffer(const std::string& name, NodeId input);
  /// Each number times 1000, plus the sum of all `count` broadcast numbers.
  NodeId add_broadcast(const std::string& name, NodeId numbers, NodeId broadcast, std::size_t count);
  /// Writes each number as a line into files in `folder`.
  NodeId sink(const std::string& name, StreamEdge input, const std::string& folder = "/simulation/out",
              bool overwrite = false);

  NumberJob& set(std::string_view key, std::string_view value) {
    graph.configuration.set(key, value);
    return *this;
  }

  static constexpr std::int64_t keys = 7;
  StreamGraph graph;

 private:
  NodeId add(const std::string& name, OperatorLogic logic, std::vector<StreamEdge> inputs);
};

[[nodiscard]] StreamEdge via(NodeId from, ShipStrategy strategy);

/// Source, running count, sink.
[[nodiscard]] NumberJob counting_job(Numbers numbers = {}, const std::string& folder = "/simulation/out");
/// What that job writes, sorted.
[[nodiscard]] std::vector<std::int64_t> expected_counts(std::int64_t count);

/// Never ends, and writes nothing.
[[nodiscard]] NumberJob endless_job();

/// The numbers in a folder's committed files, sorted.
[[nodiscard]] std::vector<std::int64_t> numbers_in(FileSystem& files, const std::string& folder = "/simulation/out");

}  // namespace weir::testing
