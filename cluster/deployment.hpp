#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "millrace/proto/control.pb.h"
#include "millrace/proto/diagnostics.hpp"
#include "millrace/runtime/task/layout.hpp"

namespace millrace::detail {

/// What a node wants to run.
struct Intent {
  std::shared_ptr<const Plan> plan;
  std::string application;
  /// If not 0, users' topics that are missing are made with this many partitions.
  std::int32_t create_with = 0;
  /// The stores and repartitions that may be deleted, if they stand in the plan's way.
  std::set<std::string> drop_state{};
  /// A repartition may be deleted even if it holds records that no task has processed.
  bool discard_unread = false;
  /// If set, it runs nothing, and calls this once no other node is left. The result replaces the manifest.
  std::function<wire::Manifest(const wire::Manifest& stored, Log& log)> repair{};
  /// The node has not joined yet, so it checks the consumer group and the topics' settings too.
  bool is_starting = true;
  /// Null if the node has none.
  std::shared_ptr<SchemaRegistry> registry{};
};

struct Deployment {
  /// Nothing was done, since state must be deleted and other nodes may be using it.
  bool needs_solitude = false;
  /// With its internal topics. Null after a repair.
  std::shared_ptr<const Layout> layout{};
  /// For the coordinator to store.
  wire::Manifest manifest{};
};

/// `lay_out`, with a line for the topics that it made.
Layout lay_out(const Intent& intent, Log& log, const Diagnostics& diagnostics);

/// Checks the plan against the stored manifest and the log, and makes the internal topics that it adds.
/// Throws SetupError, having changed no state, if the plan does not fit. It blocks on the log.
Deployment deploy(const Intent& intent, const wire::Manifest& stored, bool alone, Log& log,
                  const Diagnostics& diagnostics);

[[noreturn]] void throw_still_running(const std::set<std::string>& nodes);

}  // namespace millrace::detail
