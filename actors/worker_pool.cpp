// A scheduling policy for CAF, whose work stealing polls while idle and whose work sharing has no affinity.
#include "millrace/actors/worker_pool.hpp"

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/policy/unprofiled.hpp>
#include <caf/scheduler/coordinator.hpp>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace millrace::detail {
namespace {

/// The job that makes a worker's thread exit.
class WorkerExitJob final : public caf::resumable {
 public:
  resume_result resume(caf::execution_unit* /*worker*/, std::size_t /*max_throughput*/) override {
    return shutdown_execution_unit;
  }
  void intrusive_ptr_add_ref_impl() override {}
  void intrusive_ptr_release_impl() override {}
};

class RunQueue {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RunQueue(caf::scheduler::abstract_coordinator* /*unused*/) {}

  void push(caf::resumable* actor) {
    const Job job{actor, served == this ? std::this_thread::get_id() : std::thread::id{}, Clock::now()};
    const std::scoped_lock lock{mutex_};
    jobs_.push_back(job);
    filled_.notify_one();
  }

  caf::resumable* pop(std::size_t worker_id, bool is_spare) {
    served = this;
    std::unique_lock lock{mutex_};
    std::optional<Clock::time_point>& busy_since = busy_since_[worker_id];
    busy_since.reset();
    const auto must_exit = [&] { return is_spare && spare_count_ > required_spare_count_; };
    filled_.wait(lock, [&] { return !jobs_.empty() || must_exit(); });
    if (must_exit()) {
      --spare_count_;
      busy_since_.erase(worker_id);
      exited_spares_.push_back(worker_id);
      filled_.notify_one();
      return &exit_job_;
    }
    busy_since = Clock::now();
    const auto chosen = choose(*busy_since);
    caf::resumable* const actor = chosen->actor;
    jobs_.erase(chosen);
    return actor;
  }

  /// Returns how long each busy worker has been running its current actor.
  std::vector<Clock::duration> get_run_times() {
    const std::scoped_lock lock{mutex_};
    std::vector<Clock::duration> run_times;
    for (const auto& [worker_id, since] : busy_since_) {
      if (since) run_times.push_back(Clock::now() - *since);
    }
    return run_times;
  }

  /// Has surplus spare workers exit. Returns whether the caller must start one and call `add_spare`.
  bool require_spares(std::size_t count) {
    const std::scoped_lock lock{mutex_};
    required_spare_count_ = count;
    if (spare_count_ > count) filled_.notify_all();
    return spare_count_ < count;
  }

  void add_spare() {
    const std::scoped_lock lock{mutex_};
    ++spare_count_;
  }

  std::vector<std::size_t> take_exited_spares() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(exited_spares_, {});
  }

  void drain(const auto& release) {
    // CAF's clock still runs, and may wake an actor.
    std::unique_lock lock{mutex_};
    const std::deque<Job> left = std::exchange(jobs_, {});
    lock.unlock();
    for (const Job& job : left) release(job.actor);
  }

 private:
  struct Job {
    caf::resumable* actor;
    /// No thread, if it was woken from outside the pool.
    std::thread::id waker;
    Clock::time_point since;
  };

  // The waker may be inside a user's function for a minute.
  static constexpr std::chrono::milliseconds longest_wait_for_waker{10};
  static constexpr std::ptrdiff_t longest_search = 64;

  std::deque<Job>::iterator choose(Clock::time_point now) {
    const auto end = jobs_.begin() + std::min(std::ssize(jobs_), longest_search);
    const auto own = std::find_if(jobs_.begin(), end, [me = std::this_thread::get_id()](const Job& job) {
      return job.waker == me || job.waker == std::thread::id{};
    });
    const bool takes_oldest =
        own == end || own == jobs_.begin() || now - jobs_.front().since > longest_wait_for_waker;
    return takes_oldest ? jobs_.begin() : own;
  }

  static inline thread_local const RunQueue* served = nullptr;

  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Job> jobs_;
  /// By worker id. Empty while the worker is idle.
  std::map<std::size_t, std::optional<Clock::time_point>> busy_since_;
  std::size_t spare_count_ = 0;
  std::size_t required_spare_count_ = 0;
  std::vector<std::size_t> exited_spares_;
  WorkerExitJob exit_job_;
};

struct NoWorkerData {
  explicit NoWorkerData(caf::scheduler::abstract_coordinator* /*unused*/) {}
};

struct Policy : caf::policy::unprofiled {
  using coordinator_data = RunQueue;  // NOLINT(readability-identifier-naming): CAF's name
  using worker_data = NoWorkerData;   // NOLINT(readability-identifier-naming): CAF's name

  static void central_enqueue(auto* pool, caf::resumable* actor) { pool->data().push(actor); }
  static void external_enqueue(auto* worker, caf::resumable* actor) {
    central_enqueue(worker->parent(), actor);
  }
  static void internal_enqueue(auto* worker, caf::resumable* actor) {
    central_enqueue(worker->parent(), actor);
  }
  static void resume_job_later(auto* worker, caf::resumable* actor) {
    central_enqueue(worker->parent(), actor);
  }
  static caf::resumable* dequeue(auto* worker) {
    return worker->parent()->data().pop(worker->id(), worker->id() >= worker->parent()->num_workers());
  }
  static void foreach_resumable(auto* /*worker*/, auto /*release*/) {}
  static void foreach_central_resumable(auto* pool, auto release) { pool->data().drain(release); }
};

/// CAF's coordinator, with spare workers in addition to its fixed ones.
class ElasticCoordinator final : public caf::scheduler::coordinator<Policy> {
 public:
  using coordinator::coordinator;

  static caf::actor_system::module* make(caf::actor_system& system, caf::detail::type_list<> /*unused*/) {
    return new ElasticCoordinator{system};
  }

  void replace_blocked_workers() {
    constexpr std::chrono::seconds max_run_time{2};
    const std::scoped_lock lock{spares_mutex_};
    for (const std::size_t id : data().take_exited_spares())
      spares_.extract(id).mapped()->get_thread().join();
    const auto blocked_count = static_cast<std::size_t>(std::ranges::count_if(
        data().get_run_times(), [&](auto run_time) { return run_time > max_run_time; }));
    while (data().require_spares(blocked_count)) {
      const std::size_t id = num_workers() + started_spare_count_++;
      auto spare = std::make_unique<worker_type>(id, this, NoWorkerData{this}, max_throughput());
      spare->start();
      spares_[id] = std::move(spare);
      data().add_spare();
    }
  }

 protected:
  void stop() override {
    const std::scoped_lock lock{spares_mutex_};
    data().require_spares(0);
    for (const auto& [id, spare] : spares_) spare->get_thread().join();
    coordinator::stop();
  }

 private:
  std::mutex spares_mutex_;
  std::map<std::size_t, std::unique_ptr<worker_type>> spares_;
  std::size_t started_spare_count_ = 0;
};

ElasticCoordinator& get_coordinator(caf::actor_system& system) {
  return static_cast<ElasticCoordinator&>(system.scheduler());
}

}  // namespace

void use_worker_pool(caf::actor_system_config& config) { config.load<ElasticCoordinator>(); }

void replace_blocked_workers(caf::actor_system& system) { get_coordinator(system).replace_blocked_workers(); }

std::chrono::microseconds get_longest_worker_run_time(caf::actor_system& system) {
  RunQueue::Clock::duration longest{0};
  for (const auto run_time : get_coordinator(system).data().get_run_times())
    longest = std::max(longest, run_time);
  return std::chrono::duration_cast<std::chrono::microseconds>(longest);
}

}  // namespace millrace::detail
