#include "millrace/runtime/task/tombstone_deadline.hpp"

#include <algorithm>

namespace millrace::detail {

void TombstoneDeadline::observe_end(Offset end, Micros requested_at) {
  if (end <= position_) {
    complete_at_ = std::max(complete_at_, requested_at);
  } else if (!pending_end_) {
    pending_end_ = {end, requested_at};
  }
}

bool TombstoneDeadline::advance(Offset position, std::size_t record_count, Micros now) {
  // No reader could meet a shorter deadline, since a request and a fetch may take this long.
  constexpr std::int64_t min_deadline_ms = 2000;
  const bool has_gap = position - position_ > static_cast<Offset>(record_count);
  if (has_gap && get_lag_ms(now) > std::max(retention_ms_, min_deadline_ms)) return false;
  position_ = position;
  if (pending_end_ && position_ >= pending_end_->offset) {
    complete_at_ = std::max(complete_at_, pending_end_->requested_at);
    pending_end_.reset();
  }
  return true;
}

}  // namespace millrace::detail
