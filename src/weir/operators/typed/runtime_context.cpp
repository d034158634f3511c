#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/core/spelling.hpp>
#include <weir/operators/typed/runtime_context.hpp>

namespace weir {

const std::string& SubtaskContext::cached_file(const std::string& name) const {
  const auto& files = job().cached_files;
  if (const auto file = files.find(name); file != files.end()) return file->second;
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const auto& file : files) names.push_back(file.first);
  throw ConfigError(fmt::format("no file is registered as '{}'. Register it with register_cached_file.{}", name,
                                did_you_mean(name, names)));
}

std::string SubtaskContext::read_cached_file(const std::string& name) const {
  return job().services.files->read_file(cached_file(name));
}

OperatorState& RuntimeContext::state(const std::string& name) const {
  if (opened_) throw ConfigError(fmt::format("the state '{}' must be declared in the function's open hook", name));
  return context_.state();
}

void RuntimeContext::check_time_to_live(const std::string& name, TimeToLive ttl) {
  if (ttl.duration.count() < 0) {
    throw ConfigError(fmt::format("the state '{}' has a negative time to live, {} ms", name, ttl.duration.count()));
  }
}

void detail::refuse_undeclared_state() {
  throw ConfigError(
      "a state handle was used before it was declared. Assign it in the function's open hook, "
      "as in: total = context.value_state<long>(\"total\");");
}

void detail::refuse_broadcast_write() {
  throw ConfigError(
      "broadcast state can be changed only for a record of the broadcast input, so that all subtasks hold the same. "
      "Connect to stream.broadcast(), and change it in that input's function.");
}

}  // namespace weir
