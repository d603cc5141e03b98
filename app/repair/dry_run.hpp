#pragma once

#include <memory>

#include "millrace/app/settings.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// Like `open_log`, but an embedded log is not created, migrated or cleaned.
std::unique_ptr<Log> open_log_for_dry_run(const Settings& settings);

/// Replaces `check_stopped`, which writes a command to the control topic to learn whether a node is alive.
/// `settings` are completed.
void warn_of_registered_nodes(Log& log, const Settings& settings);

}  // namespace millrace::detail
