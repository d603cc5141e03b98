#pragma once

#include <memory>
#include <thread>

#include "millrace/cluster/node_context.hpp"

namespace millrace::detail {

class Member;

/// While it lives, an operator that segfaults or aborts is named in the control topic before the process
/// dies of that signal, so that its task can be halted instead of killing every node in turn. A process has
/// one at a time: a second throws SetupError.
class CrashCatcher {
 public:
  CrashCatcher(std::shared_ptr<const NodeContext> context, ActorRef<Member> member);
  CrashCatcher(const CrashCatcher&) = delete;
  CrashCatcher& operator=(const CrashCatcher&) = delete;
  ~CrashCatcher();

 private:
  std::thread reporter_;
};

}  // namespace millrace::detail
