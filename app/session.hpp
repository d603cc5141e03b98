#pragma once

#include <memory>
#include <string>

#include "millrace/app/node.hpp"
#include "millrace/cluster/client.hpp"

namespace millrace::detail {

/// What a call needs of a running node. It stays safe to use if the node stops meanwhile.
struct Session {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<Log> log;
  /// Null if the node has none.
  std::shared_ptr<SchemaRegistry> registry;
  std::shared_ptr<NoticeBoard> notices;
  std::shared_ptr<TaskBoard> board;
  wire::NodeInfo self;
  ClusterClient client;

  /// Waits until the node's plan has been checked.
  [[nodiscard]] std::shared_ptr<const Layout> layout() const;

  /// Throws SetupError if there is no such store.
  [[nodiscard]] StoreAccess access(const std::string& store, FromStandby standby) const;
};

}  // namespace millrace::detail
