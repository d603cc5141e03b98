#include "millrace/runtime/task/task_host.hpp"

#include "millrace/runtime/task/committer.hpp"
#include "millrace/runtime/task/destinations.hpp"
#include "millrace/runtime/task/end_finder.hpp"
#include "millrace/runtime/task/follower.hpp"
#include "millrace/runtime/task/global_loader.hpp"
#include "millrace/runtime/task/housekeeper.hpp"
#include "millrace/runtime/task/input_starts.hpp"
#include "millrace/runtime/task/input_truncation.hpp"
#include "millrace/runtime/task/source_actor.hpp"
#include "millrace/runtime/task/state_writer.hpp"
#include "millrace/runtime/task/topic_validation.hpp"

namespace millrace::detail {
namespace {

bool needs_globals_on_disk(const Layout& layout, const TaskId& task) {
  const auto is_on_disk = [](const auto& global) { return !global.second.store.in_memory; };
  return layout.plan->stages[layout.stage_of(task)].reads_globals &&
         std::ranges::any_of(layout.plan->globals, is_on_disk);
}

}  // namespace

struct TaskHost::State {
  /// Restoring while it has a follower, and running once it has a source.
  struct Task {
    TaskStart start;
    ActorRef<Follower> follower{};
    ActorRef<SourceActor> source{};
    bool leaving = false;
    bool awaits_globals = false;
    std::optional<Micros> released_at{};
  };

  void start(const std::vector<TaskGrant>& grants);
  void on_restored(const TaskId& id, const std::optional<TaskFailure>& failure);
  void await_globals(Task& task) const;
  void on_globals_ready(const TaskId& id, const GlobalTables& tables);
  void on_globals_failed(const TaskId& id, const TaskFailure& failure);
  void launch(Task& task, GlobalTables tables) const;
  static void stop_waiting(Task& task);
  void abandon(Task& task) const;
  void on_ended(const TaskId& id, const std::optional<TaskFailure>& failure);
  void finish_shutdown();

  Services services;
  std::unique_ptr<Writer> writer;
  HostEvents events;
  PositionBook positions;
  std::shared_ptr<Destinations> destinations;
  ActorRef<TaskHost> host{};
  ActorRef<Housekeeper> housekeeper{};
  ActorRef<GlobalLoader> globals{};
  std::map<TaskId, Task> tasks{};
  bool shutting_down = false;
  std::vector<std::function<void()>> on_shutdown{};
};

TaskHost::TaskHost(Environment environment, std::unique_ptr<Writer> writer, HostEvents events) {
  PositionBook positions{*environment.log, environment.layout->positions_topic()};
  auto destinations = std::make_shared<Destinations>(environment);
  writer = make_topic_validating_writer(std::move(writer), environment, destinations);
  Services services;
  services.caches = std::make_shared<CacheBudget>(environment.tuning.memory.caches(),
                                                  environment.tuning.memory.cache_reserve());
  services.environment = std::move(environment);
  state_ = std::make_unique<State>(State{std::move(services), std::move(writer), std::move(events),
                                         std::move(positions), std::move(destinations)});
}

TaskHost::~TaskHost() = default;

void TaskHost::on_start() {
  Services& services = state_->services;
  const Environment& environment = services.environment;
  state_->host = self(this);
  state_->housekeeper = scheduler().spawn<Housekeeper>(environment, state_->host);
  services.end_finder = scheduler().spawn<EndFinder>(environment);
  services.state_writer = scheduler().spawn<StateWriter>(environment, state_->events.writer_lost);
  services.committer = environment.schedulers.commit->spawn<Committer>(
      environment, services.load, std::move(state_->writer), services.state_writer, state_->housekeeper,
      state_->events);
  if (environment.layout->plan->globals.empty()) return;
  state_->globals = scheduler().spawn<GlobalLoader>(services, state_->events.writer_lost);
}

void TaskHost::on_exception(const std::string& what) { state_->events.writer_lost(what); }

void TaskHost::run(const std::vector<TaskGrant>& grants) {
  if (state_->shutting_down) return;
  const auto fail_all = [&](const TaskFailure& failure) {
    for (const TaskGrant& grant : grants) {
      state_->services.environment.board->note_failure(grant.task, failure, scheduler().wall_time());
      state_->events.ended(grant, failure);
    }
  };
  try {
    state_->start(grants);
  } catch (const Unavailable& error) {
    fail_all({.what = error.what(), .transient = true});
  } catch (const Error& error) {
    if (grants.size() == 1) return fail_all({.what = error.what()});
    // The fault may be one task's alone.
    for (const TaskGrant& grant : grants) run({grant});
  }
}

void TaskHost::State::start(const std::vector<TaskGrant>& grants) {
  const Environment& environment = services.environment;
  std::vector<TaskId> ids;
  for (const TaskGrant& grant : grants) {
    if (tasks.contains(grant.task))
      throw std::logic_error("task " + grant.task.text() + " was granted twice");
    ids.push_back(grant.task);
    if (grant.letter) destinations->look_up({grant.letter->topic});
    // A task fails, and so can move, where it would otherwise wait for tables that this disk can't take.
    if (needs_globals_on_disk(*environment.layout, grant.task)) environment.disk->check();
  }
  std::vector<std::vector<InputStart>> inputs = find_input_starts(environment, positions, ids);
  add_leader_epochs(*environment.log, ids, inputs);
  std::vector<std::vector<Changelog>> changelogs = open_changelogs(environment, ids);
  destinations->refresh();
  // A task that is restoring needs neither its part of the caches, nor as much again for its epochs.
  const std::size_t restore_memory =
      2 * environment.tuning.memory.caches() / std::max<std::size_t>(tasks.size() + grants.size(), 1);

  for (std::size_t i = 0; i < grants.size(); ++i) {
    const TaskId& id = ids[i];
    Task& task = tasks[id];
    task.start.grant = grants[i];
    task.start.inputs = std::move(inputs[i]);
    environment.board->with([&](TaskFacts& facts) {
      for (const InputStart& start : task.start.inputs)
        facts.started_at[{start.input.topic, id.partition}] = start.position.log().offset();
    });
    for (const Changelog& changelog : changelogs[i]) task.start.shards[changelog.store] = changelog.shard;
    task.start.find_destination = [known = destinations](const std::string& topic) {
      return known->find(topic);
    };
    task.start.running = [running = events.running, grant = grants[i]] { running(grant); };
    // The source of an abandoned task may report its end after the task has started here again.
    const auto report_to = [me = host, id, identity = task.start.is_abandoned](auto handler) {
      return [=](const std::optional<TaskFailure>& failure) {
        me.send([=](TaskHost& self) {
          const auto found = self.state_->tasks.find(id);
          if (found != self.state_->tasks.end() && found->second.start.is_abandoned == identity)
            std::invoke(handler, *self.state_, id, failure);
        });
      };
    };
    task.start.ended = report_to(&State::on_ended);
    task.follower = environment.schedulers.io->spawn<Follower>(
        environment, id, std::move(changelogs[i]), restore_memory, report_to(&State::on_restored));
  }
}

void TaskHost::State::on_restored(const TaskId& id, const std::optional<TaskFailure>& failure) {
  Task& task = tasks.at(id);
  std::exchange(task.follower, {}).stop();
  if (failure || task.leaving) return on_ended(id, failure);
  if (!task.start.shards.empty()) services.state_writer.send(&StateWriter::flush_soon);
  GlobalLoader::is_needed_by(*services.environment.layout, id) ? await_globals(task) : launch(task, {});
}

void TaskHost::State::await_globals(Task& task) const {
  const TaskId& id = task.start.grant.task;
  task.awaits_globals = true;
  task.start.ended = [loader = globals, id,
                      ended = task.start.ended](const std::optional<TaskFailure>& failure) {
    loader.send(&GlobalLoader::detach, id, [=] { ended(failure); });
  };
  const auto report_to = [me = host, id](auto handler) {
    return [=](const auto& event) {
      me.send([=](TaskHost& self) { std::invoke(handler, *self.state_, id, event); });
    };
  };
  globals.send(&GlobalLoader::attach,
               GlobalLoader::Subscriber{task.start.grant, report_to(&State::on_globals_ready),
                                        report_to(&State::on_globals_failed)});
}

void TaskHost::State::on_globals_ready(const TaskId& id, const GlobalTables& tables) {
  Task& task = tasks.at(id);
  if (std::exchange(task.awaits_globals, false)) launch(task, tables);
}

void TaskHost::State::on_globals_failed(const TaskId& id, const TaskFailure& failure) {
  Task& task = tasks.at(id);
  task.source.send(&SourceActor::end, failure);
  if (std::exchange(task.awaits_globals, false)) task.start.ended(failure);
}

void TaskHost::State::launch(Task& task, GlobalTables tables) const {
  Services own = services;
  own.global_tables = std::move(tables);
  task.source = services.environment.schedulers.work->spawn<SourceActor>(std::move(own), task.start);
}

void TaskHost::State::stop_waiting(Task& task) {
  task.leaving = true;
  task.follower.send(&Follower::finish, std::nullopt);
  if (std::exchange(task.awaits_globals, false)) task.start.ended(std::nullopt);
}

// It does not wait for the source, which may be blocked in a serde or a timestamp extractor.
void TaskHost::State::abandon(Task& task) const {
  if (!task.source || task.start.is_abandoned->exchange(true)) return;
  task.source.send(&SourceActor::end, std::nullopt);
  services.committer.send(&Committer::settle, task.start.grant.task,
                          [ended = task.start.ended] { ended(std::nullopt); });
}

void TaskHost::State::on_ended(const TaskId& id, const std::optional<TaskFailure>& failure) {
  const Task task = std::move(tasks.extract(id).mapped());
  task.source.stop();
  if (failure)
    services.environment.board->note_failure(id, *failure, services.environment.schedulers.io->wall_time());
  events.ended(task.start.grant, failure);
  finish_shutdown();
}

void TaskHost::adopt_positions(const PositionBook& book) { state_->positions.adopt(book); }

void TaskHost::release(const TaskId& task) {
  const auto found = state_->tasks.find(task);
  if (found == state_->tasks.end()) return;
  State::stop_waiting(found->second);
  found->second.released_at = scheduler().steady_time();
  found->second.source.send(&SourceActor::release);
}

void TaskHost::abandon_if_releasing(const TaskId& task) {
  const auto found = state_->tasks.find(task);
  if (found == state_->tasks.end() || !found->second.released_at || !found->second.source ||
      *found->second.start.is_abandoned)
    return;
  state_->services.environment.diagnostics(
      Severity::warning,
      "task " + task.text() +
          " stops without a last commit, since its operators have not finished; its uncommitted records will "
          "be processed again");
  state_->abandon(found->second);
}

void TaskHost::abandon_slow_releases(Micros min_duration) {
  for (const auto& [id, task] : state_->tasks) {
    if (task.released_at && scheduler().steady_time() - *task.released_at >= min_duration)
      abandon_if_releasing(id);
  }
}

void TaskHost::query(const TaskId& task, PendingQuery query) {
  const auto found = state_->tasks.find(task);
  if (found == state_->tasks.end() || !found->second.source)
    return query.fail("task " + task.text() + " is not running here");
  found->second.source.send(&SourceActor::query, std::move(query));
}

void TaskHost::query_global(PendingQuery query) {
  state_->globals.send(&GlobalLoader::query, std::move(query));
}

void TaskHost::write(std::vector<Output> outputs,
                     std::function<void(const std::optional<std::string>&)> done) {
  if (state_->shutting_down) return done("the node is stopping");
  Commit commit{.epoch = std::make_shared<Epoch>(), .done = std::move(done)};
  commit.epoch->outputs = std::move(outputs);
  state_->services.committer.send(&Committer::submit, std::move(commit));
}

void TaskHost::shut_down(std::function<void()> done) {
  state_->shutting_down = true;
  state_->on_shutdown.push_back(std::move(done));
  if (state_->tasks.empty()) state_->housekeeper.send(&Housekeeper::tidy);
  for (auto& [id, task] : state_->tasks) {
    State::stop_waiting(task);
    state_->abandon(task);
  }
  state_->finish_shutdown();
}

void TaskHost::State::finish_shutdown() {
  if (on_shutdown.empty() || !tasks.empty()) return;
  // Settling also waits for the host program's own writes.
  services.committer.send(&Committer::settle, TaskId{},
                          [all = services, tidier = housekeeper, loader = globals, me = host,
                           waiting = std::exchange(on_shutdown, {})] {
                            all.committer.stop();
                            all.state_writer.stop();
                            all.end_finder.stop();
                            tidier.stop();
                            me.stop();
                            const auto finish = [waiting] {
                              for (const auto& done : waiting) done();
                            };
                            if (!loader) return finish();
                            loader.send(&GlobalLoader::shut_down, finish);
                            loader.stop();
                          });
}

}  // namespace millrace::detail
