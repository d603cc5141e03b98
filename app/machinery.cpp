#include "millrace/app/machinery.hpp"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "millrace/app/config/library_logs.hpp"
#include "millrace/app/identity.hpp"
#include "millrace/cluster/member.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t blocking_threads = 4;

std::int32_t create_with(const Settings& settings) {
  return is_embedded(settings) || settings.create_topics ? settings.partitions : 0;
}

Tuning tuning_of(const Settings& settings) {
  Tuning tuning;
  tuning.memory.total = settings.memory;
  tuning.commit_gap = 2ms;
  tuning.future_tolerance_ms = settings.future_tolerance.count();
  tuning.reset = settings.reset;
  tuning.create_with = create_with(settings);
  tuning.local_log = is_embedded(settings);
  return tuning;
}

}  // namespace

WithoutSigpipe::WithoutSigpipe() {
  sigset_t pipe;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, &before_);
}

WithoutSigpipe::~WithoutSigpipe() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

std::shared_ptr<const Plan> plan_of(const Graph& graph, const Settings& settings) {
  return std::make_shared<const Plan>(make_plan(graph.bound(settings.bindings), settings.keep_every_update,
                                                {settings.dead_letter_topic, settings.on_bad_record}));
}

Intent intent_of(const Settings& settings, std::shared_ptr<const Plan> plan) {
  return {.plan = std::move(plan),
          .application = settings.application_id,
          .create_with = create_with(settings),
          .drop_state = {settings.drop_state.begin(), settings.drop_state.end()},
          .discard_unread = settings.discard_unread};
}

Machinery::Machinery(const Settings& settings, Intent intent, std::shared_ptr<SchemaRegistry> registry)
    : timeout_(settings.timeout),
      catches_crashes_(settings.catch_crashes),
      folder_(settings),
      network_(open_network(settings.network, settings.diagnostics, settings.application_id)),
      work_(Scheduler::Threads{settings.threads, "work"}),
      io_(Scheduler::Threads{blocking_threads, "io"}),
      commit_(Scheduler::Threads{1, "commit"}),
      errands_(Scheduler::Threads{blocking_threads, "errands"}),
      control_(Scheduler::Threads{1, "control"}) {
  Environment& environment = context_->environment;
  environment.tuning = tuning_of(settings);
  auto disk = std::async(std::launch::async, [&] {
    const bool keeps_state = !intent.plan->stores.empty() || !intent.plan->globals.empty();
    return keeps_state ? open_rocksdb_backend(folder_.path(), environment.tuning.memory.rocksdb(),
                                              rocksdb_log(settings.diagnostics))
                       : open_memory_backend();
  });
  log_ = open_log(settings);
  environment.log = log_.get();
  environment.registry = intent.registry = std::move(registry);
  environment.schedulers = {&work_, &io_, &commit_};
  environment.disk = disk.get();
  environment.memory = open_memory_backend();
  environment.diagnostics = settings.diagnostics;
  environment.board = std::make_shared<TaskBoard>();
  environment.commit_sizer = std::make_shared<CommitSizer>(CommitSizer::initial_bytes);

  context_->network = network_.get();
  context_->errands = &errands_;
  context_->self = describe_self(settings, *network_);
  context_->nonce = random_name();
  context_->intent = std::move(intent);
  context_->policy = {settings.standbys, settings.retry_back_off};
  context_->retry_crashed = settings.retry_crashed;
  context_->drain_timeout = settings.drain_timeout;
  context_->pattern_poll = settings.pattern_poll;

  context_->say(Severity::info,
                fmt::format("node {} of the application '{}' runs on {}", context_->self.name(),
                            settings.application_id, log_->description()));
  if (const std::string damage = environment.disk->damage_report(); !damage.empty())
    context_->say(Severity::warning, damage);
}

ClusterClient Machinery::join(const std::string& http_url) {
  context_->self.set_http(http_url);
  member_ = control_.spawn<Member>(context_);
  if (catches_crashes_) crash_catcher_.emplace(context_, member_);
  watchdog_.emplace(*context_);
  return {member_, context_->notices, timeout_};
}

void Machinery::leave(Deadline deadline) {
  constexpr auto poll_interval = 250ms;
  constexpr auto warning_interval = 10s;
  // A node that waits for others to warm its tasks releases them only at the deadline.
  constexpr Micros last_commit_timeout = 2s;
  member_.send(&Member::leave);
  const auto never = [](const Notices&) { return false; };
  auto next_warning = std::chrono::steady_clock::now() + warning_interval;
  while (true) {
    const Notices current = notices()->await(never, std::chrono::steady_clock::now() + poll_interval);
    if (current.finished) return;
    const auto now = std::chrono::steady_clock::now();
    if (now >= deadline) current.host.send(&TaskHost::abandon_slow_releases, last_commit_timeout);
    if (now < next_warning) continue;
    next_warning = now + warning_interval;
    context_->say(Severity::warning,
                  "this node is still leaving: it waits for other nodes to warm its tasks, for a function to "
                  "return, or for the log");
  }
}

bool Machinery::stop_work_actors(Deadline deadline) {
  constexpr Micros poll_interval = 100ms;
  while (true) {
    const bool has_stopped = work_.try_stop_actors(poll_interval);
    // The children of custom actors run on these threads too, and `try_stop_actors` does not wait for them.
    const Micros run_time = work_.get_longest_run_time();
    if (has_stopped && run_time < poll_interval) return true;
    if (run_time >= FunctionWatchdog::blocked_threshold && std::chrono::steady_clock::now() >= deadline)
      return false;
    if (has_stopped) std::this_thread::sleep_for(poll_interval);
  }
}

bool Machinery::stop() {
  if (std::exchange(is_stopped_, true)) return true;
  const Deadline deadline = std::chrono::steady_clock::now() + context_->drain_timeout;
  if (member_) leave(deadline);
  // The last errands, such as publishing the group's offsets, get a moment, but not to wait out a dead
  // broker.
  auto stopped = std::async(std::launch::async, [&] {
    for (Scheduler* scheduler : {&control_, &errands_}) scheduler->stop_actors();
    const bool have_functions_returned = stop_work_actors(deadline);
    for (Scheduler* scheduler : {&commit_, &io_}) scheduler->stop_actors();
    return have_functions_returned;
  });
  stopped.wait_for(5s);
  log_->interrupt();
  stopped.wait();
  network_.reset();
  return stopped.get();
}

Machinery::~Machinery() {
  stop();
  work_.stop_actors();
  // A timer that has not come due may still hold the context.
  context_->environment.disk.reset();
}

}  // namespace millrace::detail
