#pragma once

#include <map>
#include <string>

#include <weir/core/configuration.hpp>
#include <weir/core/ids.hpp>
#include <weir/core/services.hpp>

namespace weir {

enum class RuntimeMode { streaming, batch };

/// What all parts of a running job share. It does not change.
struct JobContext {
  JobId id;
  std::string name;
  Configuration configuration;
  Services services;
  /// In batch mode the only watermark is the last, so no record is late.
  RuntimeMode mode = RuntimeMode::streaming;
  /// Whether any source can wait for data, so that watermarks must also follow the clock.
  bool sources_can_wait = false;
  /// Files registered with the job: their paths by name.
  std::map<std::string, std::string> cached_files;
  /// Shared by the runs that resume one another in a checkpoint folder, and by no job that runs beside this one. A sink
  /// that names its uncommitted output by it can discard what a killed run left.
  std::string lineage = id.hex();
};

}  // namespace weir
