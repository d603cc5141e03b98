#include "millrace/app/monitor/liveness_check.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace millrace::detail {

LivenessCheck::LivenessCheck(std::function<std::optional<std::string>()> find_stall,
                             std::chrono::milliseconds interval)
    : find_stall_(std::move(find_stall)),
      interval_(interval),
      thread_([this](const std::stop_token& stop) { run_polls(stop); }) {}

std::optional<std::string> LivenessCheck::get_failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

void LivenessCheck::run_polls(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "liveness");
  std::condition_variable_any timer;
  std::unique_lock lock{mutex_};
  int stall_count = 0;
  while (!timer.wait_for(lock, stop, interval_, [&] { return stop.stop_requested(); })) {
    lock.unlock();
    const std::optional<std::string> stall = find_stall_();
    stall_count = stall ? std::min(stall_count + 1, failure_threshold) : 0;
    lock.lock();
    failure_ = stall_count == failure_threshold ? stall : std::nullopt;
  }
}

}  // namespace millrace::detail
