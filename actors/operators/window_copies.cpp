#include "millrace/actors/operators/window_copies.hpp"

#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/actors/tick.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

struct WindowCopies::Schedule {
  Schedule(OperatorContext& owner, std::int64_t kept_ms, SpaceTag first_tag, std::int64_t linger_ms)
      : context(owner),
        kept_for(kept_ms),
        linger(linger_ms),
        clock(owner, owner.store(), first_tag),
        ends(owner.store(), first_tag + 3),
        lingering(owner.store(), first_tag + 4) {}

  std::optional<Timer> next_expired() {
    clock.end_tick();
    const Timestamp last_end = shifted(shifted(clock.now(), -kept_for), -1);
    if (linger == 0) return ends.pop(last_end);
    const Timestamp wall_time = context.tick().wall_time;
    while (const std::optional<Timer> window = ends.pop(last_end))
      lingering.set(shifted(wall_time, linger), window->id);
    return lingering.pop(wall_time);
  }

  OperatorContext& context;
  std::int64_t kept_for;
  std::int64_t linger;
  StreamClock clock;
  TimerSpace ends;
  TimerSpace lingering;
};

WindowCopies::WindowCopies(OperatorContext& context, WindowsKeptFor kept_for, SpaceTag first_tag,
                           std::chrono::milliseconds linger)
    : schedule_(kept_for ? std::make_unique<Schedule>(context, *kept_for, first_tag, linger.count())
                         : nullptr) {}

WindowCopies::~WindowCopies() = default;

void WindowCopies::note(const Stamp& stamp, Timestamp end, std::string_view key, bool is_new) {
  schedule_->clock.observe(stamp);
  if (is_new) schedule_->ends.set(end, key);
}

std::optional<std::string> WindowCopies::next_expired() {
  std::optional<Timer> window = schedule_ ? schedule_->next_expired() : std::nullopt;
  if (!window) return std::nullopt;
  return std::move(window->id);
}

Timestamp WindowCopies::now() const { return schedule_->clock.now(); }

}  // namespace millrace::detail
