#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace millrace::detail {

/// Threads for answers that block. They start when they are needed. The destructor waits for the jobs that
/// have begun, and drops the others.
class Workers {
 public:
  static constexpr std::size_t most_waiting = 256;

  explicit Workers(std::size_t most_threads) : most_threads_(most_threads) {}

  /// False if too many jobs wait already. A job must not throw.
  bool offer(std::function<void()> job);

 private:
  void work(const std::stop_token& stop);

  std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::deque<std::function<void()>> jobs_;
  std::size_t free_threads_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace millrace::detail
