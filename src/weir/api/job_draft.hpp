#pragma once

#include <optional>
#include <set>

#include <weir/graph/stream_graph.hpp>
#include <weir/operators/typed/collect_sink.hpp>

namespace weir::detail {

/// A job that is being written, shared by its Environment and its streams.
struct JobDraft {
  StreamGraph graph;
  std::set<NodeId> non_parallel;
  std::set<NodeId> sinks;
  /// Where print sinks put their lines instead.
  std::optional<BatchStore> printed_lines;
  bool submitted = false;
};

}  // namespace weir::detail
