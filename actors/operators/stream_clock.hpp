#pragma once

#include <algorithm>
#include <cstdint>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/idle_timer.hpp"
#include "millrace/state/stored_number.hpp"

namespace millrace::detail {

/// An operator's own stream time: the highest timestamp that it has seen, leaving out those far in the
/// future, and limited by the operator's watermark. It is stored, and never moves back.
class StreamClock {
 public:
  /// Takes three space tags, from `first_tag`. With an idle timeout, a clock that has seen no record for that
  /// long, with nothing left to read, advances in real time. 0 is no timeout.
  StreamClock(OperatorContext& context, Store& store, SpaceTag first_tag, std::int64_t idle_timeout_ms = 0);

  /// `no_time` before the first record.
  [[nodiscard]] Timestamp now() const { return now_.value; }

  /// Call for each record that counts, before judging it. True if the clock moved.
  bool observe(const Stamp& stamp) {
    idle_timer_.reset();
    if (stamp.timestamp > highest_.value && !is_far_ahead(stamp.timestamp)) highest_.value = stamp.timestamp;
    return move_to(capped_highest(*stamp.trace));
  }

  /// Call first in `end_tick`. True if a higher watermark or the idle timeout moved the clock.
  bool end_tick();

  /// Call last in `end_tick`, with the stream time at which the operator next has work, or `end_of_time`.
  void wake_for(Timestamp due) const;

 private:
  [[nodiscard]] bool is_far_ahead(Timestamp timestamp) const {
    return timestamp > context_.get_future_limit();
  }

  [[nodiscard]] Timestamp capped_highest(const Trace& trace) const {
    return std::min(highest_.value, watermark_group_.get_watermark(trace));
  }

  bool move_to(Timestamp time) {
    if (time <= now_.value) return false;
    now_.value = time;
    return true;
  }

  OperatorContext& context_;
  WatermarkGroup watermark_group_;
  StoredNumber now_;
  StoredNumber highest_;
  IdleTimer idle_timer_;
};

}  // namespace millrace::detail
