#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "millrace/cluster/control_state.hpp"
#include "millrace/cluster/node_context.hpp"
#include "millrace/proto/peer.pb.h"

namespace millrace::detail {

class Member;

/// The cluster as one node sees it.
struct Survey {
  ControlState state;
  /// By member, for those that answered.
  std::map<std::string, wire::Facts> facts;
};

/// Blocking calls to a node's Member, for users' threads. They throw Error once the node has stopped.
class ClusterClient {
 public:
  ClusterClient(ActorRef<Member> member, std::shared_ptr<NoticeBoard> notices,
                std::chrono::milliseconds timeout)
      : member_(std::move(member)), notices_(std::move(notices)), timeout_(timeout) {}

  /// Sends the query at once. The function, to be called once, waits for the reply, and asks again while the
  /// task restarts or moves. It throws HaltedError if that is halted, and Error at the timeout.
  [[nodiscard]] std::function<wire::Reply()> query(const wire::Query& query) const;

  /// Reads this node's copy of a global table. Throws Error if that is not loaded by the timeout.
  [[nodiscard]] std::vector<StoreRow> query_global(const std::string& table, const StoreQuery& query) const;

  /// This node's copy. It asks no other node.
  [[nodiscard]] ControlState state() const;

  [[nodiscard]] Survey survey() const;

  /// Returns once the records have committed. Throws LogError if they may not have.
  void write(std::vector<Output> outputs) const;

  /// Throws why the node stopped, if it has.
  void check_running() const;

 private:
  ActorRef<Member> member_;
  std::shared_ptr<NoticeBoard> notices_;
  std::chrono::milliseconds timeout_;
};

}  // namespace millrace::detail
