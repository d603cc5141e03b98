#include "millrace/actors/async/waiter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/actors/scheduler.hpp"

namespace millrace::detail {

Micros Waiter::now() const { return scheduler_.steady_time(); }

void Waiter::wake_by(Micros due) {
  const Micros time = now();
  if (alarm_ && time < *alarm_ && *alarm_ <= due) return;
  alarm_ = due;
  wake_(due - time);
}

void Waiter::set_awaiting(bool awaiting) {
  if (std::exchange(awaiting_, awaiting) != awaiting) scheduler_.count_awaiting(awaiting ? 1 : -1);
}

void check_wait(const std::string& what, std::chrono::milliseconds span, std::chrono::milliseconds least) {
  if (span >= least && span <= std::chrono::years{1}) return;
  throw SetupError(
      fmt::format("{} must be from {} ms to a year, not {} ms", what, least.count(), span.count()));
}

}  // namespace millrace::detail
