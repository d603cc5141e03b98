#include "millrace/cluster/incarnation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/cluster/local_state.hpp"
#include "millrace/cluster/query_codec.hpp"
#include "millrace/cluster/timing.hpp"
#include "millrace/proto/record_limits.hpp"

namespace millrace::detail {
namespace {

TaskGrant grant_of(const wire::TaskEntry& task) {
  const TaskFailure failure = from_wire(task.has_letter() ? task.letter().failure() : task.failure());
  TaskGrant grant{parse_task(task.task()), task.grant(), failure.record, task.paused()};
  if (task.has_letter()) grant.letter = {task.letter().topic(), failure.operator_name, failure.what};
  return grant;
}

}  // namespace

Incarnation::Incarnation(std::shared_ptr<const NodeContext> context, const Strand& strand,
                         std::uint64_t number, Events events)
    : context_(std::move(context)),
      strand_(strand.branch()),
      id_(own_topic(context_->intent.application, fmt::format("{}-{}", context_->nonce, number))),
      events_(std::move(events)) {
  strand_.errand([&log = context_->log(), id = id_] { return log.open_writer(id); },
                 [this](std::unique_ptr<Writer> writer) {
                   writer_ = std::move(writer);
                   if (!over_) events_.changed();
                 },
                 [this, number](const Mishap& mishap) {
                   if (!mishap.transient && number == 1) std::rethrow_exception(mishap.error);
                   lose(mishap.what);
                 });
}

void Incarnation::start_host(std::shared_ptr<const Layout> layout) {
  Environment environment = context_->environment;
  environment.layout = layout_ = std::move(layout);
  for (const ShardInfo& shard : environment.disk->shards()) {
    if (const auto task = task_of(shard, *layout_)) stored_.insert(task->text());
  }
  HostEvents events{
      .running = strand_.callback([this](const TaskGrant& grant) { on_running(grant); }),
      .ended = strand_.callback([this](const TaskGrant& grant, const std::optional<TaskFailure>& failure) {
        on_ended(grant, failure);
      }),
      .writer_lost = strand_.callback([this](const std::string& what) { lose(what); }),
      .write_denied = strand_.callback(events_.denied)};
  host_ = environment.schedulers.io->spawn<TaskHost>(environment, std::move(writer_), std::move(events));
  standbys_ = environment.schedulers.io->spawn<Standbys>(environment,
                                                         strand_.callback([this](std::set<std::string> warm) {
                                                           warm_ = std::move(warm);
                                                           if (!over_) events_.changed();
                                                         }));
  context_->notices->post([&](Notices& notices) {
    notices.layout = layout_;
    notices.host = host_;
  });
}

void Incarnation::obey(const ControlState& state) {
  if (!has_host() || over_) return;
  std::erase_if(held_, [&](const auto& each) {
    const auto task = state.tasks.find(each.first);
    return each.second.phase == Phase::ended && (task == state.tasks.end() || task->second.owner() != id_ ||
                                                 task->second.grant() != each.second.grant);
  });
  std::vector<TaskGrant> grants;
  for (const auto& [name, task] : state.tasks) {
    if (task.owner() != id_) continue;
    const auto [held, is_new] = held_.try_emplace(name, Held{.grant = task.grant(), .since = now()});
    if (task.releasing() || releasing_all_) {
      release(name, held->second);
    } else if (is_new) {
      grants.push_back(grant_of(task));
    }
  }
  arrange(state, std::move(grants));
}

void Incarnation::arrange(const ControlState& state, std::vector<TaskGrant> grants) {
  std::set<TaskId> followed;
  std::set<TaskId> kept;
  for (const auto& [name, held] : held_) kept.insert(parse_task(name));
  for (const auto& [name, task] : state.tasks) {
    if (task.target() == id_) kept.insert(parse_task(name));
    if (!follows(task, id_) || held_.contains(name) || releasing_all_) continue;
    const TaskId id = parse_task(name);
    if (!layout_->plan->stages[layout_->stage_of(id)].stores.empty()) followed.insert(id);
  }
  if (grants.empty() && followed_and_kept_ == std::pair{followed, kept}) return;
  followed_and_kept_ = {followed, kept};
  standbys_.send(
      &Standbys::arrange, std::move(followed), std::move(kept),
      std::function<void()>{strand_.callback([this, grants = std::move(grants)] { start(grants); })});
}

void Incarnation::start(std::vector<TaskGrant> grants) {
  std::erase_if(grants, [&](const TaskGrant& grant) {
    const auto held = held_.find(grant.task.text());
    return held == held_.end() || held->second.grant != grant.incarnation ||
           held->second.phase != Phase::waiting;
  });
  for (const TaskGrant& grant : grants) held_.at(grant.task.text()).phase = Phase::starting;
  if (!grants.empty() && !over_) host_.send(&TaskHost::run, std::move(grants));
}

void Incarnation::read_positions_ahead() {
  constexpr Micros interval = std::chrono::seconds{10};
  if (!has_host() || over_ || !next_reading_ || now() < *next_reading_) return;
  next_reading_.reset();
  strand_.errand(
      [book =
           positions_ ? *positions_ : PositionBook{context_->log(), layout_->positions_topic()}]() mutable {
        book.catch_up();
        return std::make_shared<const PositionBook>(std::move(book));
      },
      [this, interval](std::shared_ptr<const PositionBook> book) {
        next_reading_ = now() + interval;
        host_.send(&TaskHost::adopt_positions, *book);
        if (!std::exchange(positions_, std::move(book)) && !over_) events_.changed();
      },
      [this](const Mishap& /*mishap*/) { next_reading_ = now() + timing::heartbeat; });
}

void Incarnation::release(const std::string& task, Held& held) {
  if (held.phase == Phase::releasing || held.phase == Phase::ended) return;
  if (held.phase == Phase::waiting) return static_cast<void>(held.phase = Phase::ended);
  held.phase = Phase::releasing;
  host_.send(&TaskHost::release, parse_task(task));
}

void Incarnation::release_all() {
  releasing_all_ = true;
  for (auto& [task, held] : held_) release(task, held);
}

bool Incarnation::has_released_all() const {
  return releasing_all_ &&
         std::ranges::all_of(held_, [](const auto& each) { return each.second.phase == Phase::ended; });
}

bool Incarnation::has_started(const ControlState& state) const {
  return std::ranges::all_of(state.tasks, [&](const auto& each) {
    const wire::TaskEntry& task = each.second;
    if (task.halted() || (task.owner() != id_ && task.target() != id_)) return true;
    const auto held = held_.find(task.task());
    return held != held_.end() && held->second.phase == Phase::running;
  });
}

void Incarnation::on_running(const TaskGrant& grant) {
  const auto held = held_.find(grant.task.text());
  if (over_ || held == held_.end() || held->second.phase != Phase::starting) return;
  held->second.phase = Phase::running;
  events_.changed();
}

void Incarnation::on_ended(const TaskGrant& grant, const std::optional<TaskFailure>& failure) {
  if (over_) return;
  Held& held = held_.at(grant.task.text());
  if (failure) {
    context_->say(Severity::warning, fmt::format("task {}: {}", grant.task.text(), failure->text()));
    held.failure = describe(grant.task, *failure);
  }
  held.sent_letter = grant.letter && !failure && held.phase != Phase::releasing;
  held.phase = Phase::ended;
  events_.changed();
}

wire::Failure Incarnation::describe(const TaskId& task, const TaskFailure& failure) const {
  constexpr Micros long_run = std::chrono::minutes{1};
  wire::Failure described = to_wire(failure);
  described.set_after_long_run(now() - held_.at(task.text()).since > long_run);
  const auto inputs = layout_->inputs_of(layout_->stage_of(task), task.partition);
  context_->environment.board->with([&](const TaskFacts& facts) {
    for (const StageInput& input : inputs) {
      const auto position = facts.committed.find({input.topic, task.partition});
      if (position != facts.committed.end()) described.set_progress(described.progress() + position->second);
    }
  });
  return described;
}

std::uint64_t Incarnation::blame(const TaskId& task, const TaskFailure& failure) {
  const auto held = held_.find(task.text());
  if (held == held_.end()) return 0;
  crash_.emplace().set_task(task.text());
  crash_->set_grant(held->second.grant);
  *crash_->mutable_failure() = describe(task, failure);
  crash_->mutable_failure()->set_crash(true);
  return held->second.grant;
}

void Incarnation::fill(wire::Report& report) const {
  for (const auto& [task, held] : held_) {
    if (held.phase != Phase::ended) continue;
    auto& ended = *report.add_ended();
    ended.set_task(task);
    ended.set_grant(held.grant);
    ended.set_sent_letter(held.sent_letter);
    if (held.failure) *ended.mutable_failure() = *held.failure;
  }
  if (crash_) *report.mutable_crash() = *crash_;
  report.mutable_stored()->Assign(stored_.begin(), stored_.end());
  report.mutable_warm()->Assign(warm_.begin(), warm_.end());
  report.set_has_positions(positions_ != nullptr);
  report.set_left(has_released_all());
  report.set_stalled(is_stalled());
}

// Fencing a writer that waits for its quota would only spend that quota on aborted transactions.
bool Incarnation::is_stalled() const {
  if (heartbeat_wait() < timing::stall) return false;
  const auto time_since_throttle = context_->log().get_time_since_throttle();
  return !time_since_throttle || *time_since_throttle >= timing::stall;
}

void Incarnation::heartbeat(const wire::Report& report) {
  if (!has_host() || over_) return;
  if (beating_since_) return static_cast<void>(next_heartbeat_ = report);
  beating_since_ = now();
  const ControlRecord record = record_of(report);
  const TopicPartition to = ControlTopic{context_->intent.application}.reports;
  std::vector<Output> outputs{{to.topic, to.partition, encode({&record, 1}, context_->errands->wall_time())}};
  host_.send(&TaskHost::write, std::move(outputs),
             strand_.callback([this](const std::optional<std::string>& error) { on_heartbeat(error); }));
}

Micros Incarnation::heartbeat_wait() const { return beating_since_ ? now() - *beating_since_ : Micros{0}; }

void Incarnation::on_heartbeat(const std::optional<std::string>& error) {
  if (error) return lose(*error);
  lease_until_ = *std::exchange(beating_since_, std::nullopt) + timing::lease;
  if (const auto report = std::exchange(next_heartbeat_, std::nullopt)) heartbeat(*report);
  for (const auto& retry : std::exchange(unleased_, {})) retry();
}

void Incarnation::query(const wire::Query& query, std::function<void(wire::Reply)> done) {
  if (query.standby()) {
    if (!has_host() || over_) return done(refusal("the standby's node is rejoining"));
    return standbys_.send(&Standbys::query, query, ReplyHandler{strand_.callback(std::move(done))});
  }
  const auto held = held_.find(query.task());
  if (over_ || held == held_.end() || held->second.phase != Phase::running)
    return done(refusal("task " + query.task() + " is starting or moving"));
  if (!layout_->plan->stores.contains(query.store()))
    return done(refusal("task " + query.task() + " runs on a node whose topology lacks the store"));
  const auto reply = strand_.callback([this, done](wire::Reply given) { answer(std::move(given), done); });
  host_.send(
      &TaskHost::query, parse_task(query.task()),
      PendingQuery{.store = query.store(),
                   .query = from_wire(query),
                   .answer = [reply](std::vector<StoreRow> rows) { reply(reply_with(std::move(rows))); },
                   .fail = [reply](const std::string& why) { reply(refusal(why)); }});
}

// While the lease holds, no other node has been granted the task, so its committed rows are the newest.
void Incarnation::answer(wire::Reply reply, const std::function<void(wire::Reply)>& done) {
  if (over_) return done(refusal("the task's node is rejoining"));
  if (!reply.error().empty() || (lease_until_ && now() < *lease_until_)) return done(std::move(reply));
  unleased_.emplace_back(
      [this, reply = std::move(reply), done]() mutable { answer(std::move(reply), done); });
  if (needs_lease()) events_.changed();
}

void Incarnation::lose(const std::string& why) const {
  if (!over_) events_.lost(why);
}

void Incarnation::shut_down(std::function<void()> done) {
  over_ = true;
  context_->notices->post([](Notices& notices) { notices.host = {}; });
  for (const auto& retry : std::exchange(unleased_, {})) retry();
  const auto then = strand_.callback([this, done = std::move(done)] {
    host_.stop();
    done();
  });
  if (!has_host()) return then();
  standbys_.send(&Standbys::arrange, std::set<TaskId>{}, std::set<TaskId>{},
                 std::function<void()>{[host = host_, then] { host.send(&TaskHost::shut_down, then); }});
  standbys_.stop();
}

}  // namespace millrace::detail
