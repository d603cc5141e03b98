#pragma once

#include "millrace/app/node.hpp"

namespace millrace::detail {

/// Ends the process with exit code 1 if a user function is still running after the node has stopped and
/// its drain timeout has passed, since the destructors of the node and the topology would wait for it.
/// Construct it after the node and before the StopSignals that stop the node.
class BlockedExitGuard {
 public:
  BlockedExitGuard(const Node& node, const Settings& settings) : node_(node), settings_(settings) {}
  BlockedExitGuard(const BlockedExitGuard&) = delete;
  BlockedExitGuard& operator=(const BlockedExitGuard&) = delete;
  ~BlockedExitGuard();

 private:
  const Node& node_;
  const Settings& settings_;
};

}  // namespace millrace::detail
