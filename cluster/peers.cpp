#include "millrace/cluster/peers.hpp"

#include <fmt/format.h>

#include "millrace/cluster/query_codec.hpp"

namespace millrace::detail {
namespace {

constexpr std::uint32_t protocol_version = 1;
constexpr std::size_t page_bytes = std::size_t{256} << 10;

void move_rows(wire::Reply& from, wire::Reply& to) {
  for (wire::Row& row : *from.mutable_rows()) *to.add_rows() = std::move(row);
  from.clear_rows();
}

}  // namespace

void Peers::receive(const std::string& bytes) {
  wire::Envelope envelope;
  if (!envelope.ParseFromString(bytes) || envelope.version() != protocol_version ||
      envelope.to_process() != context_->self.process())
    return;
  if (envelope.has_report()) handlers_.report(envelope.report());
  if (envelope.has_reply()) take_page(std::move(*envelope.mutable_reply()));
  if (envelope.has_request()) {
    handlers_.serve(envelope.request(), [this, request = envelope.request()](wire::Reply reply) {
      send_pages(request, std::move(reply));
    });
  }
}

void Peers::send_report(const wire::NodeInfo& to, const wire::Report& report) {
  wire::Envelope envelope;
  *envelope.mutable_report() = report;
  send(to, std::move(envelope));
}

void Peers::keep_connected(const wire::NodeInfo& to) { send(to, {}); }

void Peers::call(const wire::MemberEntry& to, wire::Request request, Micros patience, ReplyHandler done) {
  const wire::NodeInfo& node = to.node();
  const bool local = node.process() == context_->self.process();
  if (!local && !is_reachable(node, context_->self)) {
    return done(refusal(
        fmt::format("node {} listens on another machine's loopback: give the nodes --listen and --tls-dir",
                    node.name())));
  }
  const std::uint64_t number = ++last_call_;
  calls_.emplace(number, Call{to.id(), patience, now() + patience, std::move(done)});
  request.set_call(number);
  if (local) {
    return handlers_.serve(request, [this, number](wire::Reply reply) {
      reply.set_call(number);
      take_page(std::move(reply));
    });
  }
  request.set_from_process(context_->self.process());
  request.set_from_address(context_->self.address());
  wire::Envelope envelope;
  *envelope.mutable_request() = std::move(request);
  send(node, std::move(envelope));
}

void Peers::expire_calls(const ControlState& state) {
  std::erase_if(calls_, [&](const auto& each) {
    const Call& call = each.second;
    const bool has_left = !state.members.contains(call.member);
    if (!has_left && now() < call.deadline) return false;
    call.done(
        refusal(has_left ? "its node has left" : "node " + state.name_of(call.member) + " does not answer"));
    return true;
  });
}

void Peers::send(const wire::NodeInfo& to, wire::Envelope envelope) {
  if (is_reachable(to, context_->self) && to.address() != context_->self.address())
    send(to.process(), to.address(), std::move(envelope));
}

void Peers::send(const std::string& process, const std::string& address, wire::Envelope envelope) {
  envelope.set_version(protocol_version);
  envelope.set_to_process(process);
  context_->network->send(address, envelope.SerializeAsString());
}

// The last page carries all that is not rows.
void Peers::send_pages(const wire::Request& request, wire::Reply reply) {
  std::uint32_t number = 0;
  const auto send_page = [&](wire::Reply page, bool more) {
    page.set_call(request.call());
    page.set_page(number++);
    page.set_more(more);
    wire::Envelope envelope;
    *envelope.mutable_reply() = std::move(page);
    send(request.from_process(), request.from_address(), std::move(envelope));
  };
  wire::Reply page;
  std::size_t bytes = 0;
  for (wire::Row& row : *reply.mutable_rows()) {
    bytes += row.ByteSizeLong();
    *page.add_rows() = std::move(row);
    if (bytes < page_bytes) continue;
    send_page(std::exchange(page, {}), true);
    bytes = 0;
  }
  reply.mutable_rows()->Swap(page.mutable_rows());
  send_page(std::move(reply), false);
}

void Peers::take_page(wire::Reply page) {
  const auto found = calls_.find(page.call());
  if (found == calls_.end()) return;
  Call& call = found->second;
  if (page.page() != call.pages++)
    return calls_.extract(found).mapped().done(refusal("part of the answer was lost"));
  call.deadline = now() + call.patience;
  if (page.page() > 0 || page.more()) move_rows(page, call.reply);
  if (page.more()) return;
  if (page.page() > 0) page.mutable_rows()->Swap(call.reply.mutable_rows());
  calls_.extract(found).mapped().done(std::move(page));
}

}  // namespace millrace::detail
