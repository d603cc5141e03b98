#pragma once

#include <cstdint>
#include <optional>

#include "millrace/actors/operator.hpp"
#include "millrace/state/stored_number.hpp"

namespace millrace::detail {

/// Measures how long an operator has had no record while its task had no input left. It uses the steady
/// clock, so a jump of the wall clock has no effect. The duration is stored, and continues after a restart.
class IdleTimer {
 public:
  /// Takes the space tags `tag` and `tag + 128`. A `timeout_ms` of 0 turns it off.
  IdleTimer(OperatorContext& context, Store& store, SpaceTag tag, std::int64_t timeout_ms);

  void reset() { has_seen_record_ = true; }

  /// Call in each `end_tick`. Returns the idle duration in milliseconds if it has reached the timeout.
  std::optional<std::int64_t> update();

  /// Call after `update`. Requests a tick for when the timeout and `duration_ms` have both been reached.
  void wake_after(std::int64_t duration_ms) const;

 private:
  [[nodiscard]] std::int64_t get_next_checkpoint() const;

  OperatorContext& context_;
  std::int64_t timeout_ms_;
  /// Where the first release stored the wall time of the last record.
  StoredNumber last_record_wall_time_;
  StoredNumber stored_duration_ms_;
  /// The steady time at which the idle period began. Empty until the first tick.
  std::optional<Timestamp> idle_since_;
  bool has_seen_record_ = false;
};

}  // namespace millrace::detail
