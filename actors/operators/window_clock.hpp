#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/state/timeline_space.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

/// Any kind of window, in milliseconds. A row's time is its window's start, or its session's end.
struct WindowRules {
  /// For sessions, the gap.
  std::int64_t size = 0;
  std::int64_t advance = 0;
  bool sessions = false;
  /// A row takes records while its time is at most this far behind the clock.
  std::int64_t open_for = 0;
  /// Likewise, it is stored.
  std::int64_t kept_for = 0;
  std::int64_t idle_timeout = 0;
  bool emits_on_close = false;
  /// Set, while the topology is built, if a step downstream makes final results of these windows.
  std::shared_ptr<bool> is_awaited = std::make_shared<bool>(false);
};

/// Decides when the rows of a windowed store close and expire.
class WindowClock {
 public:
  WindowClock(OperatorContext& context, TimelineCore& rows, const WindowRules& rules);

  [[nodiscard]] Timestamp now() const { return clock_.now(); }

  /// Rows with an earlier time are closed. It never moves back, even if a redeploy lengthens the grace.
  [[nodiscard]] Timestamp open_from() const { return open_from_.value; }

  /// As StreamClock's. After either returns true, take all of `next_closed`.
  bool observe(const Stamp& stamp) { return clock_.observe(stamp); }
  bool end_tick() { return clock_.end_tick(); }

  /// The time and key of a row that has just closed and is to be emitted. Once there is none, rows expire.
  std::optional<Timer> next_closed();

  void opened(const RowLink& row) {
    if (tracks_rows_) closings_.set(row.time, row.key());
  }
  void removed(const RowLink& row) {
    if (tracks_rows_) closings_.cancel(row.time, row.key());
  }

  /// Call last in `end_tick`. Tells the task when the next row closes, and holds the watermark for it.
  void publish_next_closing() const;

 private:
  const OperatorContext& context_;
  TimelineCore& rows_;
  const WindowRules& rules_;
  bool tracks_rows_;
  StreamClock clock_;
  StoredNumber open_from_;
  TimerSpace closings_;
};

}  // namespace millrace::detail
