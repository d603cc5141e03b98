#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace millrace::detail {

/// Runs jobs on its own thread, each after a delay. Those not begun when it is destroyed are dropped.
class JobTimer {
 public:
  void after(std::chrono::milliseconds delay, std::function<void()> job) {
    const std::scoped_lock lock{mutex_};
    jobs_.emplace(std::chrono::steady_clock::now() + delay, std::move(job));
    changed_.notify_one();
  }

 private:
  void run(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    while (changed_.wait(lock, stop, [&] { return !jobs_.empty(); }) && !stop.stop_requested()) {
      const auto due = jobs_.begin()->first;
      if (changed_.wait_until(lock, stop, due, [&] { return jobs_.begin()->first < due; })) continue;
      if (stop.stop_requested()) return;
      const auto job = jobs_.extract(jobs_.begin());
      lock.unlock();
      job.mapped()();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::multimap<std::chrono::steady_clock::time_point, std::function<void()>> jobs_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace millrace::detail
