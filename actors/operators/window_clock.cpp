#include "millrace/actors/operators/window_clock.hpp"

#include <algorithm>

namespace millrace::detail {
namespace {

constexpr SpaceTag window_clock_tag = 1;
constexpr SpaceTag open_from_tag = 4;
constexpr SpaceTag closings_tag = 5;

}  // namespace

WindowClock::WindowClock(OperatorContext& context, TimelineCore& rows, const WindowRules& rules)
    : context_(context),
      rows_(rows),
      rules_(rules),
      tracks_rows_(rules.emits_on_close || rules.idle_timeout > 0),
      clock_(context, context.store(), window_clock_tag, rules.idle_timeout),
      open_from_(context.store(), open_from_tag, 0),
      closings_(context.store(), closings_tag, rules.emits_on_close ? &rows : nullptr) {}

std::optional<Timer> WindowClock::next_closed() {
  open_from_.value = std::max(open_from_.value, shifted(now(), -rules_.open_for));
  while (std::optional<Timer> closed = closings_.pop(open_from_.value - 1)) {
    if (rules_.emits_on_close) return closed;
  }
  rows_.expire_before(shifted(now(), -rules_.kept_for));
  return std::nullopt;
}

void WindowClock::publish_next_closing() const {
  context_.hold_watermark(closings_.next_due());
  clock_.wake_for(shifted(shifted(closings_.next_due(), rules_.open_for), 1));
}

}  // namespace millrace::detail
