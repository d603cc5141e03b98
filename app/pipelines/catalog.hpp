#pragma once

#include <functional>
#include <map>
#include <string>

#include "millrace/app/pipelines/stored.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::pipelines {

/// The registered applications and the streams, by name.
struct Catalog {
  std::map<std::string, stored::RegisteredApp> apps;
  std::map<std::string, stored::StreamEntry> streams;

  /// Throws SetupError if there is none.
  stored::StreamEntry& stream(const std::string& name);
};

/// Empty if the log has no definitions topic.
Catalog read_catalog(Log& log);

/// Commits what `change` does to the newest catalog. It is called again if another command got in between.
void change_catalog(Log& log, const std::function<void(Catalog&)>& change);

}  // namespace millrace::pipelines
