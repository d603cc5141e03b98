#pragma once

#include <exception>
#include <list>

#include "millrace/runtime/log/kafka/admin.hpp"
#include "millrace/runtime/log/kafka/timer.hpp"

namespace millrace::detail {

/// The part of a reader that other threads touch, and that may outlive it.
class Signal {
 public:
  explicit Signal(std::function<void()> wake) : wake_(std::move(wake)) {}

  void raise(const std::exception_ptr& failure = nullptr) {
    const std::scoped_lock lock{mutex_};
    if (failure) failure_ = failure;
    if (wake_) wake_();
  }

  void silence() {
    const std::scoped_lock lock{mutex_};
    wake_ = nullptr;
  }

  void forget(const std::exception_ptr& failure) {
    const std::scoped_lock lock{mutex_};
    if (failure_ == failure) failure_ = nullptr;
  }

  void throw_failure() {
    const std::scoped_lock lock{mutex_};
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::function<void()> wake_;
  std::exception_ptr failure_;
};

/// Does for readers what takes a request or a timer, on a thread of its own. Safe to call from any thread.
class ReaderWatch {
 public:
  explicit ReaderWatch(KafkaAdmin& admin) : admin_(admin) {}

  /// Fails the signal if the partition is missing, now or later. librdkafka would leave the reader waiting.
  void watch(const TopicPartition& partition, const std::shared_ptr<Signal>& signal);

  /// Fails the signal of a reader that librdkafka has stopped with `trouble`: with SetupError if the
  /// partition or the position is really gone, else with LogError.
  void explain(const TopicPartition& partition, Offset position, const std::string& trouble,
               const std::shared_ptr<Signal>& signal);

  void remind(SteadyClock::duration delay, const std::shared_ptr<Signal>& signal);

 private:
  struct Watched {
    TopicPartition partition;
    std::weak_ptr<Signal> signal;
    int misses = 0;
  };

  void check_later();
  void check();

  KafkaAdmin& admin_;
  std::list<Watched> watched_;  // only the timer's jobs touch it
  JobTimer timer_;
};

}  // namespace millrace::detail
