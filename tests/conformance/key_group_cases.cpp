#include <cstdint>

#include <weir/core/keys.hpp>

#include "cases.hpp"

namespace weir::conformance {
namespace {

std::int32_t hash_code_of_key(const std::string& type, const Json& key) {
  if (type == "int") return key_hash_code(key.get<std::int32_t>());
  if (type == "long") return key_hash_code(key.get<std::int64_t>());
  return key_hash_code(key.get<std::string>());
}

Json ranges_of(int parallelism, int key_groups) {
  Json ranges = Json::array();
  for (int subtask = 0; subtask < parallelism; ++subtask) {
    const KeyGroupRange range = KeyGroupRange::of_subtask(subtask, parallelism, key_groups);
    // Records must be sent where the state is.
    const bool routed = subtask_of_key_group(range.first, parallelism, key_groups) == subtask &&
                        subtask_of_key_group(range.last, parallelism, key_groups) == subtask;
    ranges.push_back(routed ? Json{range.first, range.last} : Json("routed elsewhere"));
  }
  return ranges;
}

}  // namespace

std::vector<Json> key_group_cases(const Json& document) {
  std::vector<Json> cases;
  for (const auto& [kind, entries] : document.items()) {
    if (kind == "maxParallelisms") continue;
    for (const Json& entry : entries) {
      cases.push_back({{"name", kind}, {"expected", entry}, {"maxParallelisms", document.at("maxParallelisms")}});
    }
  }
  return cases;
}

Outcome run_key_group_case(const Json& test) {
  const std::string kind = test.at("name");
  const Json& expected = test.at("expected");
  Json actual = expected;
  if (kind == "defaultMaxParallelism") {
    actual.at("maxParallelism") = default_max_parallelism(expected.at("parallelism"));
  } else if (kind == "subtaskRanges") {
    actual.at("ranges") = ranges_of(expected.at("parallelism"), expected.at("maxParallelism"));
  } else {
    const std::int32_t code = hash_code_of_key(kind, expected.at("key"));
    actual.at("hashCode") = code;
    actual.at("keyGroups").clear();
    for (const int key_groups : test.at("maxParallelisms"))
      actual["keyGroups"].push_back(key_group_of(code, key_groups));
  }
  return {actual, expected};
}

}  // namespace weir::conformance
