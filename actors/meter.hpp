#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <vector>

#include "millrace/actors/runner_probe.hpp"

namespace millrace::detail {

enum class Activity : std::uint8_t {
  /// It has no input.
  idle,
  /// It works, or awaits an answer from outside.
  busy,
  /// What comes after it has no room for more.
  blocked,
  /// Its task does not run here.
  stopped,
};

/// Where one actor's time goes, and how many records pass its operators. The actor writes it for each message
/// or batch, and anyone may read it.
class Meter {
 public:
  using Clock = std::chrono::steady_clock;

  struct Times {
    Activity present = Activity::stopped;
    std::array<Clock::duration, 4> spent{};
  };

  /// With one writer, adding needs no locked instruction.
  class Count {
   public:
    void add(std::uint64_t more) { value_.store(read() + more, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t read() const { return value_.load(std::memory_order_relaxed); }

   private:
    std::atomic<std::uint64_t> value_{0};
  };

  struct Records {
    Count in;
    Count out;
  };

  explicit Meter(std::size_t operators) : records(operators) {}

  void begin(Activity next) {
    const std::scoped_lock lock{mutex_};
    if (next == times_.present) return;
    account();
    times_.present = next;
  }

  /// Up to now, so that a function which never returns shows as busy.
  Times times() {
    const std::scoped_lock lock{mutex_};
    account();
    return times_;
  }

  /// An asynchronous operator has waited this long for one external call.
  void record_call_latency(std::chrono::microseconds latency) {
    if (latency > call_latency_.load(std::memory_order_relaxed)) call_latency_ = latency;
  }

  /// Returns the highest latency that was recorded since the previous call.
  std::chrono::microseconds take_call_latency() { return call_latency_.exchange({}); }

  /// For each of the actor's operators.
  std::vector<Records> records;
  RunnerProbe probe;

 private:
  void account() {
    const Clock::time_point now = Clock::now();
    times_.spent[static_cast<std::size_t>(times_.present)] += now - since_;
    since_ = now;
  }

  std::mutex mutex_;
  Times times_;
  std::atomic<std::chrono::microseconds> call_latency_{};
  Clock::time_point since_ = Clock::now();
};

}  // namespace millrace::detail
