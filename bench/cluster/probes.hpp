#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/cluster/rig/rig.hpp"

namespace campaign {

/// Steady input for the workload `profiles`, which answers each record with "COUNT VALUE" for its key. Every
/// 20 ms each partition's probe key gets its next number, so COUNT must always equal VALUE.
class Probes {
 public:
  Probes(rig::Rig& rig, std::int32_t partitions);
  Probes(const Probes&) = delete;
  Probes& operator=(const Probes&) = delete;
  ~Probes();

  /// Adds keys with values of 1,000 random letters, and returns once they are processed.
  void add_state(std::size_t megabytes);

  /// Waits until all that was sent so far has come out. Returns each partition's longest wait for a record
  /// since the last call, in milliseconds.
  std::vector<std::int64_t> longest_waits();

  /// Touches one in a hundred of the added keys again. Throws unless every output so far was exact.
  void verify();

 private:
  using Clock = std::chrono::steady_clock;

  void send();
  void listen();
  void hear(const millrace::LogRecord& record, std::size_t partition);
  void enqueue(rig::Pairs records);
  void guarded(void (Probes::*work)());

  rig::Rig& rig_;
  std::vector<std::string> keys_;
  std::size_t state_keys_ = 0;

  std::mutex mutex_;
  std::vector<Clock::time_point> sent_;
  std::vector<std::size_t> heard_;
  std::vector<std::int64_t> waits_;
  rig::Pairs extra_;
  std::size_t touched_ = 0;
  std::string fault_;

  std::atomic<bool> stopping_ = false;
  std::thread sender_;
  std::thread listener_;
};

}  // namespace campaign
