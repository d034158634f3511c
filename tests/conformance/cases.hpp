#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace weir::conformance {

using Json = nlohmann::json;

/// What Weir gave and what Flink gave, in a form in which they should be equal.
struct Outcome {
  Json actual;
  Json expected;
};

[[nodiscard]] Outcome run_job_graph_case(const Json& test);
[[nodiscard]] Outcome run_window_case(const Json& test);

/// Splits the one document about key groups into cases, each with a `name`.
[[nodiscard]] std::vector<Json> key_group_cases(const Json& document);
[[nodiscard]] Outcome run_key_group_case(const Json& test);

}  // namespace weir::conformance
