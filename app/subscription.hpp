#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "millrace/app/node.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// A thread that hands one topic's committed records to a callback, from partitions that are added later too.
class Subscription {
 public:
  Subscription(std::string topic, From from, std::function<void(std::span<const LogRecord>)> hear)
      : topic_(std::move(topic)), from_(from), hear_(std::move(hear)) {}
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { stop(); }

  [[nodiscard]] const std::string& topic() const { return topic_; }

  void start(std::shared_ptr<Log> log, std::int32_t partitions, Diagnostics diagnostics,
             std::chrono::milliseconds partition_poll);

  /// Waits for the callback to return, unless the callback itself calls this.
  void stop();

  /// Whether it has heard all before these ends, by partition. Throws what ended it, if anything did.
  bool has_heard(std::span<const Offset> ends);

  /// Empty until it has started.
  [[nodiscard]] std::vector<TopicPartition> partitions();

 private:
  void listen(Log& log, const Diagnostics& diagnostics, std::chrono::milliseconds partition_poll);
  /// Extends its partitions to this many. The new ones are heard from `from`.
  void grow_to(Log& log, std::int32_t partitions, From from);
  void look_for_partitions(Log& log, const Diagnostics& diagnostics);
  bool hear_once(std::span<const std::unique_ptr<Reader>> readers);
  void wake();

  std::string topic_;
  From from_;
  std::function<void(std::span<const LogRecord>)> hear_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  std::atomic<bool> stopping_ = false;
  /// Once it has started, only its own thread changes these two.
  std::vector<TopicPartition> partitions_;
  std::vector<Offset> heard_;
  std::exception_ptr failure_;

  std::mutex join_mutex_;
  std::thread thread_;
  std::atomic<std::thread::id> thread_id_;
};

}  // namespace millrace::detail
