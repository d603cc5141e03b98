#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {

/// Keeps the pause between transactions. A broker writes its markers after it has answered, and a
/// transaction that begins before they are written loses 20 ms in librdkafka's back-off. They take fewer
/// replicated writes than a small transaction does, so the quickest of the recent ones is the measure.
class CommitPacer {
 public:
  static constexpr Micros longest_pause = std::chrono::milliseconds{15};

  /// A local log has no markers to wait for.
  CommitPacer(Micros least_pause, bool local_log) : least_(least_pause), local_log_(local_log) {}

  [[nodiscard]] Micros pause() const { return std::max(least_, for_markers_); }

  /// Tasks close their epochs together when the pause ends, so a transaction waits this much longer for them.
  [[nodiscard]] Micros linger() const { return least_ / 4; }

  void on_transaction(Micros took) {
    if (local_log_) return;
    recent_[next_] = took;
    next_ = (next_ + 1) % recent_.size();
    Micros quickest = took;
    for (const Micros earlier : recent_) {
      if (earlier > Micros{0}) quickest = std::min(quickest, earlier);
    }
    for_markers_ = std::min(quickest * 3 / 2, longest_pause);
  }

 private:
  Micros least_;
  bool local_log_;
  Micros for_markers_{0};
  std::array<Micros, 16> recent_{};
  std::size_t next_ = 0;
};

}  // namespace millrace::detail
