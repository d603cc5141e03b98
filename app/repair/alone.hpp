#pragma once

#include <functional>

#include "millrace/app/settings.hpp"
#include "millrace/cluster/control_state.hpp"

namespace millrace::detail {

/// What the control topic holds. It is empty if the application has never run.
ControlState stored_state(Log& log, const std::string& application);

/// Throws SetupError, naming the nodes, if the application runs. A node may start right afterwards.
void check_stopped(Log& log, const std::string& application);

/// Changes the application's topics, and returns the manifest that describes them. It may be run again.
using Repair = std::function<wire::Manifest(const wire::Manifest& stored, Log& log, Writer& writer)>;

/// Runs the repair as the cluster's only member. Nodes that died are fenced first, and those that start
/// meanwhile get no task. If this process is given up for dead, the writer is fenced. Throws SetupError,
/// having changed nothing, while any node runs. `settings` are completed.
void repair_alone(Settings settings, const Repair& repair);

}  // namespace millrace::detail
