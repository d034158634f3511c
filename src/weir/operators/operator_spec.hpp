#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weir/operators/operator.hpp>
#include <weir/operators/sink.hpp>
#include <weir/operators/source.hpp>
#include <weir/operators/watermarks.hpp>

namespace weir {

/// What an operator does: `make` or `source`, not both.
struct OperatorLogic {
  OperatorFactory make;
  std::shared_ptr<const Source> source;
  /// A source's, for each split.
  WatermarkSpec watermarks;
  /// Only for a two-phase sink.
  CommitterFactory make_committer;
  /// Its claim on the slot's managed memory, beside other operators' claims.
  int managed_memory_weight = 0;
  /// Whether it blocks, so that its subtask needs a thread of its own.
  bool own_thread = false;
};

/// Where one of an operator's outputs goes.
struct OperatorLink {
  /// Empty for the main output.
  std::string side_output;
  bool chained = false;
  /// An operator of the chain if it is chained, else one of the subtask's outputs.
  std::size_t target = 0;
};

struct OperatorSpec {
  OperatorId id;
  /// From uid_hash: stored state with this id is taken in preference.
  std::optional<OperatorId> user_id;
  std::string name;
  /// Its node in the StreamGraph.
  int node = 0;
  OperatorLogic logic;
  std::vector<OperatorLink> links;
};

/// A tree of fused operators. The head comes first, and each operator before those that it feeds.
using ChainSpec = std::vector<OperatorSpec>;

}  // namespace weir
