#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/actors/operators/stream_clock.hpp"
#include "millrace/state/key_value_space.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

struct SuppressRules {
  /// An update is released when the clock is this far past its window's end, or past its key's first update.
  std::int64_t wait = 0;
  bool until_window_closes = false;
  /// How far an update's timestamp can be before its window's end.
  std::int64_t window_size = 0;
  std::int64_t idle_timeout = 0;
  std::int64_t max_records = std::numeric_limits<std::int64_t>::max();
  bool emits_early_when_full = false;
};

/// Holds each key's latest update, as bytes, until it is due.
class SuppressBuffer {
 public:
  struct Release {
    std::string key;
    std::optional<std::string> value;
    Stamp stamp;
  };

  SuppressBuffer(OperatorContext& context, const SuppressRules& rules);

  /// The wait is counted from `from`, unless the key is waiting already. Then take all of `next_release`.
  void put(std::string_view key, NullableBytes value, Timestamp from, const Stamp& stamp);

  /// Call first in `end_tick`, and take all of `next_release`.
  void end_tick() { clock_.end_tick(); }

  /// The oldest update, if it is due or must make room. Throws Error if the buffer is over a cap that it may
  /// not make room under.
  std::optional<Release> next_release();

  /// Call last in `end_tick`. Tells the task when the next update is due, and holds the watermark for it.
  void publish_next_release() const;

 private:
  struct Waiting {
    /// Its window's final result has been sent, and the row only remembers that.
    bool is_sent = false;
    Timestamp from = no_time;
    StoredProvenance provenance;
    std::optional<std::string> value;
  };
  struct WaitingSerde;
  using Entry = KeyValueSpace<Waiting>::Entry;

  [[nodiscard]] Timestamp due_up_to() const { return shifted(clock_.now(), -rules_.wait); }
  Entry& row_of(const Timer& timer);
  Release release(Entry& entry, Timer timer);

  OperatorContext& context_;
  SuppressRules rules_;
  KeyValueSpace<Waiting> rows_;
  StreamClock clock_;
  TimerSpace queue_;
  StoredNumber count_;
};

}  // namespace millrace::detail
