#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "millrace/actors/trace.hpp"

namespace millrace::detail {

class Runner;

/// Lets another thread see which operator and record an actor is processing. The actor pays for each
/// message, but nothing for each record.
class RunnerProbe {
 public:
  /// Two equal samples mean that the operator has not finished the record between them.
  struct Sample {
    std::uint64_t invocation = 0;
    std::string operator_name;
    /// Only for comparison.
    const Trace* trace = nullptr;
    /// Empty if no input record caused the work.
    std::string topic{};
    Origin origin{};

    bool operator==(const Sample&) const = default;
  };

  /// Marks one invocation of a message handler that may call user functions.
  class Invocation {
   public:
    explicit Invocation(const Runner& runner);
    Invocation(const Invocation&) = delete;
    Invocation& operator=(const Invocation&) = delete;
    ~Invocation();

   private:
    const Runner& runner_;
  };

  /// Returns nothing unless the current invocation was already running at the previous call.
  std::optional<Sample> take_sample();

  /// Waits for a concurrent `take_sample`. Call it before freeing a trace that was `current`.
  void wait_for_sampler() { const std::scoped_lock lock{mutex_}; }

  /// Stops sampling `runner` until its next invocation.
  void end_invocation(const Runner& runner);

 private:
  std::mutex mutex_;
  /// Null between invocations. If a task restarts while its old runner is blocked, this is the new one.
  const Runner* runner_ = nullptr;
  std::uint64_t invocation_count_ = 0;
  std::uint64_t sampled_invocation_ = 0;
};

}  // namespace millrace::detail
