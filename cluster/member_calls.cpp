// The part of Member that routes and serves calls.
#include <algorithm>

#include "millrace/cluster/member.hpp"
#include "millrace/cluster/query_codec.hpp"
#include "millrace/cluster/supervision.hpp"

namespace millrace::detail {

void Member::query(wire::Query query, Micros patience, ReplyHandler done) {
  const auto found = state_.tasks.find(query.task());
  if (found == state_.tasks.end()) return done(refusal("the application has no task " + query.task()));
  const wire::TaskEntry& task = found->second;
  if (query.standby()) return query_standby(task, std::move(query), patience, std::move(done));
  if (task.halted()) return done(refusal(halt_report(task), true));
  const wire::MemberEntry* owner = state_.member(task.owner());
  if (owner == nullptr) return done(refusal("task " + query.task() + " has no node"));
  wire::Request request;
  *request.mutable_query() = std::move(query);
  peers_->call(*owner, std::move(request), patience, std::move(done));
}

// This node's own copy comes first. Without a standby that answers, the owner does.
void Member::query_standby(const wire::TaskEntry& task, wire::Query query, Micros patience,
                           ReplyHandler done) {
  const wire::MemberEntry* standby = nullptr;
  for (const std::string& id : task.standbys()) {
    const wire::MemberEntry* member = state_.member(id);
    if (member == nullptr || id == task.owner()) continue;
    if (standby == nullptr || member->node().process() == context_->self.process()) standby = member;
  }
  wire::Request request;
  *request.mutable_query() = query;
  query.set_standby(false);
  if (standby == nullptr) return this->query(std::move(query), patience, std::move(done));
  peers_->call(*standby, std::move(request), patience,
               strand_->callback([this, query, patience, done](wire::Reply reply) {
                 reply.error().empty() ? done(std::move(reply)) : this->query(query, patience, done);
               }));
}

void Member::ask_for_facts(const std::string& member, Micros patience, ReplyHandler done) {
  const wire::MemberEntry* entry = state_.member(member);
  if (entry == nullptr) return done(refusal("the node has left"));
  peers_->call(*entry, {}, patience, std::move(done));
}

void Member::serve(const wire::Request& request, ReplyHandler done) {
  if (!attempt_) return done(refusal("node " + context_->self.name() + " is rejoining"));
  if (request.has_query()) return attempt_->incarnation->query(request.query(), std::move(done));
  wire::Reply reply;
  attempt_->incarnation->fill(*reply.mutable_facts());
  done(std::move(reply));
}

void Member::blame(const TaskId& task, const TaskFailure& failure, std::function<void()> recorded) {
  const std::uint64_t grant = attempt_ ? attempt_->incarnation->blame(task, failure) : 0;
  if (grant == 0) return recorded();
  await_blame_ = [this, name = task.text(), grant, recorded = std::move(recorded)] {
    const auto found = state_.tasks.find(name);
    if (found == state_.tasks.end() || found->second.failed_grant() >= grant) recorded();
  };
  // A process that is about to end must not take the task again.
  leaving_since_ = now();
  report(true);
}

}  // namespace millrace::detail
