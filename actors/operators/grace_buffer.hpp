#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

/// Holds a stream's records until its time has passed theirs by the grace period, and gives them back by
/// timestamp, then key, then arrival.
class GraceBuffer {
 public:
  struct Released {
    std::string key{};
    StoredProvenance provenance{};
    std::string value{};
    Timestamp timestamp = no_time;
  };

  /// Takes five space tags, from `first_tag`.
  GraceBuffer(OperatorContext& context, SpaceTag first_tag, std::int64_t grace_ms,
              std::int64_t idle_timeout_ms);

  /// As StreamClock's.
  bool observe(const Stamp& stamp) { return clock_.observe(stamp); }
  void end_tick() { clock_.end_tick(); }
  /// Call last in `end_tick`. Tells the task when the next record is due, and holds the watermark for it.
  void publish_next_release() const {
    context_.hold_watermark(held_.next_due());
    clock_.wake_for(shifted(held_.next_due(), grace_ms_));
  }

  [[nodiscard]] bool is_due(Timestamp time) const { return time <= shifted(clock_.now(), -grace_ms_); }

  void hold(std::string_view key, std::string_view value, const Stamp& stamp);
  /// The next record that is due.
  std::optional<Released> release();

 private:
  const OperatorContext& context_;
  std::int64_t grace_ms_;
  TimerSpace held_;
  StoredNumber arrivals_;
  StreamClock clock_;
  std::string id_;
  std::string payload_;
};

}  // namespace millrace::detail
