#pragma once

#include <memory>

#include "millrace/app/settings.hpp"
#include "millrace/proto/registry/registry.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

inline bool is_embedded(const Settings& settings) { return settings.bootstrap_servers.empty(); }

/// Throws SetupError if the settings would lead to the embedded log by mistake.
void check_connection(const Settings& settings);

std::unique_ptr<Log> open_log(const Settings& settings);

/// Null on Kafka, unless a URL is set.
std::shared_ptr<SchemaRegistry> open_registry(const Settings& settings);

}  // namespace millrace::detail
