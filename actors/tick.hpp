#pragma once

#include <atomic>
#include <deque>
#include <forward_list>
#include <memory>
#include <string>
#include <vector>

#include "millrace/actors/trace.hpp"

namespace millrace::detail {

struct Epoch;

/// One step of a task: the records that its source had at hand. Every channel carries each tick, in order.
/// The source fills it in; after that, each actor touches only its own part.
struct Tick {
  /// What an actor adds to a tick, at stable addresses.
  struct Arena {
    std::deque<Trace> traces;
    std::deque<Path> paths;
    std::forward_list<std::string> headers;
    /// Blocks of source records' bytes.
    std::forward_list<std::string> originals;

    std::string_view keep_original(std::string_view bytes) {
      constexpr std::size_t block_bytes = 32 << 10;
      if (originals.empty() || originals.front().capacity() - originals.front().size() < bytes.size())
        originals.emplace_front().reserve(bytes.size() + block_bytes);
      const std::size_t start = originals.front().size();
      return std::string_view{originals.front().append(bytes)}.substr(start);
    }
  };

  struct Part {
    std::unique_ptr<Arena> arena;
    /// What the actor holds for the open epoch, once it is done with this tick.
    std::size_t epoch_bytes = 0;
    /// The wall time at which it wants a tick even if no record comes.
    Timestamp wake_at = end_of_time;
    /// The value of `caught_up_at` for which it wants one.
    Timestamp caught_up_wanted = end_of_time;
    bool wants_commit = false;
  };

  /// One for each source record. Never reallocated once records point into it.
  std::vector<Trace> records;
  /// The order and clocks of what follows the last record.
  Trace end;
  /// What the traces' `watermarks` point into. Never reallocated once they do.
  std::vector<Timestamp> watermarks;
  /// Each operator that delays records sets its own element, at the end of the tick, to their lowest
  /// timestamp.
  std::vector<Timestamp> watermark_holds;
  Timestamp wall_time = no_time;
  /// A timestamp past this moves no clock.
  Timestamp future_limit = end_of_time;
  /// In milliseconds, on a clock that never jumps and that starts anew with each process.
  Timestamp steady_time = 0;
  /// The latest steady time such that the task has processed all that was written upstream before it.
  Timestamp caught_up_at = no_time;
  /// Set if this tick closes an epoch.
  std::shared_ptr<Epoch> barrier;

  std::vector<Part> parts;
  std::atomic<std::size_t> unfinished{0};
};

}  // namespace millrace::detail
