#include "millrace/app/monitor/workers.hpp"

namespace millrace::detail {

bool Workers::offer(std::function<void()> job) {
  const std::scoped_lock lock{mutex_};
  if (jobs_.size() == most_waiting) return false;
  jobs_.push_back(std::move(job));
  if (jobs_.size() > free_threads_ && threads_.size() < most_threads_)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  has_job_.notify_one();
  return true;
}

void Workers::work(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (true) {
    ++free_threads_;
    has_job_.wait(lock, stop, [this] { return !jobs_.empty(); });
    --free_threads_;
    if (stop.stop_requested()) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    lock.lock();
  }
}

}  // namespace millrace::detail
