#pragma once

#include <functional>
#include <map>
#include <string>

#include "millrace/cluster/control_state.hpp"
#include "millrace/cluster/node_context.hpp"
#include "millrace/cluster/query_codec.hpp"

namespace millrace::detail {

/// A node's messages to and from the others: reports, and calls whose answers come in pages. It lives in the
/// Member.
class Peers {
 public:
  struct Handlers {
    std::function<void(const wire::Report&)> report;
    std::function<void(const wire::Request&, ReplyHandler)> serve;
  };

  Peers(std::shared_ptr<const NodeContext> context, Handlers handlers)
      : context_(std::move(context)), handlers_(std::move(handlers)) {}

  /// Ignores what is damaged, newer, or not addressed to this process.
  void receive(const std::string& bytes);

  void send_report(const wire::NodeInfo& to, const wire::Report& report);
  void keep_connected(const wire::NodeInfo& to);

  /// The member may be this node. `done` is called once: with a refusal if the member is out of reach,
  /// leaves, or sends nothing for the length of `patience`.
  void call(const wire::MemberEntry& to, wire::Request request, Micros patience, ReplyHandler done);
  void expire_calls(const ControlState& state);

 private:
  struct Call {
    std::string member;
    Micros patience;
    Micros deadline;
    ReplyHandler done;
    std::uint32_t pages = 0;
    wire::Reply reply{};
  };

  void send(const wire::NodeInfo& to, wire::Envelope envelope);
  void send(const std::string& process, const std::string& address, wire::Envelope envelope);
  void send_pages(const wire::Request& request, wire::Reply reply);
  void take_page(wire::Reply page);
  [[nodiscard]] Micros now() const { return context_->errands->steady_time(); }

  std::shared_ptr<const NodeContext> context_;
  Handlers handlers_;
  std::map<std::uint64_t, Call> calls_;
  std::uint64_t last_call_ = 0;
};

}  // namespace millrace::detail
