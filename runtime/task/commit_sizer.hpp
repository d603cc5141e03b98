#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <limits>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {

/// Limits the bytes of a node's transactions so that each takes about `target_duration` beyond the broker's
/// fixed latency. It outlives the node's writers, so a rejoin keeps the limit. `get_byte_limit` is
/// thread-safe; only the current committer calls the other functions.
class CommitSizer {
 public:
  static constexpr Micros target_duration = std::chrono::seconds{1};
  static constexpr std::size_t min_bytes = 64 << 10;
  static constexpr std::size_t initial_bytes = 512 << 10;
  static constexpr std::size_t unlimited_bytes = std::numeric_limits<std::size_t>::max() / 2;

  struct Sample {
    std::size_t bytes = 0;
    Micros duration{0};
    /// The transaction would have been larger with a higher limit.
    bool was_limited = false;
    /// The broker has recently delayed this node to enforce a quota.
    bool is_throttled = false;
  };

  explicit CommitSizer(std::size_t byte_limit) : byte_limit_(byte_limit) {}

  [[nodiscard]] std::size_t get_byte_limit() const { return byte_limit_; }

  void on_commit(const Sample& sample);
  /// The transaction failed after `duration`, or its outcome is unknown.
  void on_failure(std::size_t bytes, Micros duration);

 private:
  void set_byte_limit(double bytes);

  std::atomic<std::size_t> byte_limit_;
  /// The part of a transaction's duration that does not depend on its size.
  Micros latency_ = Micros::max();
  /// Exponentially decaying sums over recent transactions.
  double recent_bytes_ = 0;
  std::chrono::duration<double> recent_duration_{0};
};

}  // namespace millrace::detail
