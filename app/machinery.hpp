#pragma once

#include <csignal>
#include <memory>

#include "millrace/app/config/connection.hpp"
#include "millrace/app/crash_catcher.hpp"
#include "millrace/app/function_watchdog.hpp"
#include "millrace/app/settings.hpp"
#include "millrace/app/state_folder.hpp"
#include "millrace/cluster/client.hpp"

namespace millrace::detail {

/// Threads that are started while it lives block SIGPIPE, so that a broken connection can't end the process.
class WithoutSigpipe {
 public:
  WithoutSigpipe();
  WithoutSigpipe(const WithoutSigpipe&) = delete;
  WithoutSigpipe& operator=(const WithoutSigpipe&) = delete;
  ~WithoutSigpipe();

 private:
  sigset_t before_{};
};

std::shared_ptr<const Plan> plan_of(const Graph& graph, const Settings& settings);

Intent intent_of(const Settings& settings, std::shared_ptr<const Plan> plan);

/// What a node runs on: its log, disk, network and threads, and the Member among them.
class Machinery {
 public:
  /// Opens them all. `settings` are completed.
  Machinery(const Settings& settings, Intent intent, std::shared_ptr<SchemaRegistry> registry = {});
  Machinery(const Machinery&) = delete;
  Machinery& operator=(const Machinery&) = delete;
  /// Calls `stop`, and then waits for every user function to return.
  ~Machinery();

  [[nodiscard]] const std::shared_ptr<Log>& log() const { return log_; }
  [[nodiscard]] const std::shared_ptr<NoticeBoard>& notices() const { return context_->notices; }

  [[nodiscard]] const NodeContext& context() const { return *context_; }

  /// Call it once.
  ClusterClient join(const std::string& http_url = {});

  /// Leaves the cluster and stops all actors. Returns false if a user function is still blocked after the
  /// drain timeout. Only the first call has an effect.
  bool stop();

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  void leave(Deadline deadline);
  bool stop_work_actors(Deadline deadline);

  std::chrono::milliseconds timeout_;
  bool catches_crashes_;
  StateFolder folder_;
  std::shared_ptr<Log> log_;
  std::unique_ptr<Network> network_;
  Scheduler work_;
  Scheduler io_;
  Scheduler commit_;
  Scheduler errands_;
  Scheduler control_;
  std::shared_ptr<NodeContext> context_ = std::make_shared<NodeContext>();
  ActorRef<Member> member_;
  std::optional<CrashCatcher> crash_catcher_;
  std::optional<FunctionWatchdog> watchdog_;
  bool is_stopped_ = false;
};

}  // namespace millrace::detail
