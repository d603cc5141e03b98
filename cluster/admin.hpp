#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "millrace/cluster/control_state.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

class AdminSession;

/// An operator's commands to an application, from a process that is not a node. They travel through the
/// control topic, so whoever may write that may give them. Used by one thread at a time.
///
/// A command returns once it has had its effect. It throws SetupError, having changed nothing, if it is
/// refused or the application is not running, and Error if the effect has not come within `patience`.
class Admin {
 public:
  /// Throws SetupError if no such application has run on this log, which must outlive the Admin.
  Admin(Log& log, std::string application, std::chrono::milliseconds patience = std::chrono::minutes{1});
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin();

  /// The decisions up to now. Nodes that died stay in it until a coordinator removes them.
  const ControlState& state();

  /// Whether a coordinator answers. It waits only if the state lists nodes. Unlike `state`, it writes.
  bool is_running(std::chrono::milliseconds patience);

  /// Every task commits and reads no more, through restarts, until `resume`. Queries are still answered.
  void pause();
  void resume();

  /// The node hands its tasks over and stops, as on SIGTERM. Refused if no other node can take them.
  void drain(const std::string& node_name);

  /// Starts a halted task again, at the record on which it failed.
  void retry(const std::string& task);

  /// Has a halted task write the record on which it failed to the topic, as a dead letter, in the transaction
  /// that steps past it. No operator sees the record. The topic must exist. Returns where the record was.
  RecordPosition dead_letter(const std::string& task, const std::string& topic);

 private:
  std::unique_ptr<AdminSession> session_;
};

}  // namespace millrace::detail
