#include "millrace/actors/operators/stream_clock.hpp"

#include <optional>

#include "millrace/actors/tick.hpp"

namespace millrace::detail {

StreamClock::StreamClock(OperatorContext& context, Store& store, SpaceTag first_tag,
                         std::int64_t idle_timeout_ms)
    : context_(context),
      watermark_group_(context.get_watermark_group()),
      now_(store, first_tag, no_time),
      highest_(store, first_tag + 1, no_time),
      idle_timer_(context, store, first_tag + 2, idle_timeout_ms) {}

bool StreamClock::end_tick() {
  const bool moved = move_to(capped_highest(context_.tick().end));
  if (highest_.value == no_time) return moved;
  const std::optional<std::int64_t> idle_ms = idle_timer_.update();
  return (idle_ms && move_to(shifted(highest_.value, *idle_ms))) || moved;
}

void StreamClock::wake_for(Timestamp due) const {
  if (due != end_of_time) idle_timer_.wake_after(shifted(due, -highest_.value));
}

}  // namespace millrace::detail
