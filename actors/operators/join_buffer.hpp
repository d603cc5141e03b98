#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/state/timeline.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

inline constexpr std::size_t left_side = 0;
inline constexpr std::size_t right_side = 1;

/// JoinWindows, in milliseconds.
struct JoinSpans {
  /// For each side, how much later than a record its partner may be.
  std::array<std::int64_t, 2> reach{};
  std::int64_t grace = 0;
  std::int64_t idle_timeout = 0;
};

/// The part of a stream-stream join that does not depend on its types: its clocks, and the queue of records
/// that wait for a first partner. It leaves the tags `left_side` and `right_side` for the records themselves.
class JoinBuffer {
 public:
  /// Where to find a record whose window has closed without a partner.
  struct Unmatched {
    std::size_t side = 0;
    Timestamp time = 0;
    std::int64_t sub = 0;
    std::string key{};
    StoredProvenance provenance{};
  };

  JoinBuffer(OperatorContext& context, const JoinSpans& spans);

  /// True if a clock moved.
  bool observe(std::size_t side, const Stamp& stamp) {
    const bool moved = side_clocks_[side].observe(stamp);
    return clock_.observe(stamp) || moved;
  }

  /// Call first, and last, in `end_tick`.
  void end_tick();
  void publish_next_closing() const;

  /// The times of the earliest and the latest partner that a record could have.
  [[nodiscard]] Timestamp start_of(std::size_t side, Timestamp time) const {
    return shifted(time, -spans_.reach[1 - side]);
  }
  [[nodiscard]] Timestamp end_of(std::size_t side, Timestamp time) const {
    return shifted(time, spans_.reach[side]);
  }

  [[nodiscard]] Timestamp now() const { return clock_.now(); }
  /// The windows that end before this have closed.
  [[nodiscard]] Timestamp closed_before() const { return shifted(now(), -spans_.grace); }
  /// The side's records at or before this time match no more. Those that still wait are not before it.
  [[nodiscard]] Timestamp horizon(std::size_t side) const;

  void wait(std::size_t side, RowLink& row, const Trace& trace);
  void stop_waiting(std::size_t side, RowLink& row);
  /// Takes the next record whose window has closed out of the queue.
  std::optional<Unmatched> pop_closed();

 private:
  const std::string& timer_id(std::size_t side, const RowLink& row);

  const OperatorContext& context_;
  JoinSpans spans_;
  std::int64_t retention_;
  TimerSpace waiting_;
  StreamClock clock_;
  std::array<StreamClock, 2> side_clocks_;
  std::string id_;
  std::string payload_;
};

}  // namespace millrace::detail
