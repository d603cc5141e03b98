#include "millrace/actors/async/blocking_pool.hpp"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {
namespace {

std::atomic<std::size_t> running_blocking_job_count = 0;

}  // namespace

// Only one thread is being woken at a time, and it wakes the next if calls are still queued. So calls that
// block soon have a thread each, and quick ones don't pay for a wake each.
class BlockingPool::Threads {
 public:
  explicit Threads(std::size_t count) : count_(count) {}

  void add(BasicReply reply, Job job) {
    std::unique_lock lock{mutex_};
    while (threads_.size() < count_)
      threads_.emplace_back([this, number = threads_.size()] { serve(number); });
    calls_.emplace_back(std::move(reply), std::move(job));
    unlock_and_wake_one(lock);
  }

  void stop() {
    const std::scoped_lock lock{mutex_};
    stopped_ = true;
    woken_.notify_all();
  }

 private:
  void unlock_and_wake_one(std::unique_lock<std::mutex>& lock) {
    const bool wakes = !calls_.empty() && idle_ > 0 && !std::exchange(waking_, true);
    lock.unlock();
    if (wakes) woken_.notify_one();
  }

  void serve(std::size_t number) {
    pthread_setname_np(pthread_self(), "blocking");
    while (true) {
      std::unique_lock lock{mutex_};
      for (; calls_.empty() && !stopped_; waking_ = false) {
        ++idle_;
        woken_.wait(lock);
        --idle_;
      }
      if (stopped_) return;
      const auto [reply, job] = std::move(calls_.front());
      calls_.pop_front();
      unlock_and_wake_one(lock);
      ++running_blocking_job_count;
      try {
        if (reply.is_awaited()) job(number);
      } catch (...) {
        reply.fail_with_exception();
      }
      --running_blocking_job_count;
    }
  }

  std::size_t count_;
  std::mutex mutex_;
  std::condition_variable woken_;
  std::deque<std::pair<BasicReply, Job>> calls_;
  std::size_t idle_ = 0;
  bool waking_ = false;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

BlockingPool::BlockingPool(std::size_t threads) : threads_(std::make_unique<Threads>(threads)) {}

BlockingPool::~BlockingPool() { threads_->stop(); }

void BlockingPool::run(BasicReply reply, Job job) { threads_->add(std::move(reply), std::move(job)); }

std::size_t BlockingPool::count_running_jobs() { return running_blocking_job_count; }

}  // namespace millrace::detail
