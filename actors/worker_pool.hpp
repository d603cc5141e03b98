#pragma once

#include <chrono>

namespace caf {
class actor_system;
class actor_system_config;
}  // namespace caf

namespace millrace::detail {

/// Has CAF run its actors on threads that sleep while idle, and that keep an actor on the thread which woke
/// it for as long as all are busy. A task's batches and rows then stay with one core and one heap.
void use_worker_pool(caf::actor_system_config& config);

// These are thread-safe, and require a system that was configured by `use_worker_pool`.

/// Starts a spare thread for each thread that has been running one actor for seconds. A spare thread exits
/// once a later call finds it unnecessary.
void replace_blocked_workers(caf::actor_system& system);

/// Returns the longest time for which a thread has been running its current actor.
std::chrono::microseconds get_longest_worker_run_time(caf::actor_system& system);

}  // namespace millrace::detail
