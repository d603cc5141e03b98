#include "millrace/actors/operators/idle_timer.hpp"

#include <algorithm>
#include <utility>

#include "millrace/actors/tick.hpp"

namespace millrace::detail {
namespace {

constexpr SpaceTag idle_duration_tag_offset = 128;
constexpr std::int64_t min_idle_checkpoint_interval_ms = 1000;

}  // namespace

IdleTimer::IdleTimer(OperatorContext& context, Store& store, SpaceTag tag, std::int64_t timeout_ms)
    : context_(context),
      timeout_ms_(timeout_ms),
      last_record_wall_time_(store, tag, no_time),
      stored_duration_ms_(store, tag + idle_duration_tag_offset, 0) {
  // A stored wall time can't be told from a clock jump, so the idle period starts again.
  if (std::exchange(last_record_wall_time_.value, no_time) != no_time || timeout_ms == 0)
    stored_duration_ms_.value = 0;
}

std::optional<std::int64_t> IdleTimer::update() {
  if (timeout_ms_ == 0) return std::nullopt;
  const Tick& tick = context_.tick();
  if (std::exchange(has_seen_record_, false)) {
    stored_duration_ms_.value = 0;
    idle_since_.reset();
  }
  if (!idle_since_) idle_since_ = tick.steady_time - stored_duration_ms_.value;
  if (tick.caught_up_at == no_time) return std::nullopt;

  const std::int64_t duration_ms = tick.caught_up_at - *idle_since_;
  if (duration_ms >= get_next_checkpoint()) {
    stored_duration_ms_.value = duration_ms;
    context_.request_commit();
  }
  return duration_ms >= timeout_ms_ ? std::optional{duration_ms} : std::nullopt;
}

void IdleTimer::wake_after(std::int64_t duration_ms) const {
  if (!idle_since_) return;
  const std::int64_t next_duration_ms = std::min(std::max(timeout_ms_, duration_ms), get_next_checkpoint());
  context_.wake_when_caught_up(shifted(*idle_since_, next_duration_ms));
}

// A restart loses at most a tenth of the wait, and a long wait costs few commits.
std::int64_t IdleTimer::get_next_checkpoint() const {
  const std::int64_t stored_ms = stored_duration_ms_.value;
  return shifted(stored_ms, std::max({min_idle_checkpoint_interval_ms, timeout_ms_ / 10, stored_ms / 10}));
}

}  // namespace millrace::detail
