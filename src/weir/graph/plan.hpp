#pragma once

#include <string>
#include <string_view>

#include <weir/graph/job_graph.hpp>

namespace weir {

enum class PlanFormat {
  text,
  json,  ///< As Flink's /jobs/:id/plan.
  dot,
};

/// Throws ConfigError unless it is "text", "json" or "dot".
[[nodiscard]] PlanFormat parse_plan_format(std::string_view name);

/// Ends with a newline.
[[nodiscard]] std::string format_plan(const JobGraph& job, PlanFormat format, JobId id = {});

}  // namespace weir
