#pragma once

#include <deque>
#include <span>
#include <vector>

#include "millrace/actors/tick.hpp"
#include "millrace/runtime/task/input_progress.hpp"

namespace millrace::detail {

/// One input partition of a task.
struct WatermarkSource {
  NodeId source = 0;
  const InputProgress* progress = nullptr;
};

/// Computes the watermark of each group of a task's operators, and writes them into its ticks.
///
/// In each call, `highest_time` is the highest timestamp that the task has read from any input.
class TaskWatermarks {
 public:
  TaskWatermarks(const Stage& stage, std::span<const WatermarkSource> inputs);

  /// Whether a watermark compares this input with another, so that its open transactions matter.
  [[nodiscard]] bool is_compared(std::size_t input) const;

  /// Call before the first `add_record` of a tick.
  void reserve(Tick& tick, std::size_t record_count) const;

  /// Returns the watermarks for a record of this input, once its `InputProgress` has been told of it.
  const Timestamp* add_record(Tick& tick, std::size_t input, Timestamp timestamp, Timestamp highest_time) {
    return can_hold_back_ ? append_for_record(tick, input, timestamp, highest_time) : tick.watermarks.data();
  }

  /// Returns the watermarks for the end of the tick.
  const Timestamp* close_tick(Tick& tick, Timestamp highest_time);

  /// Call for each tick, in order, when all operators have finished it.
  void on_tick_done(const Tick& tick);

  /// Whether a tick without records could move a clock.
  [[nodiscard]] bool have_advanced(Timestamp highest_time) const;

  /// The lowest timestamp that the group's delaying operators held when the last tick was done.
  [[nodiscard]] Timestamp get_hold_time(WatermarkGroup group) const;

 private:
  struct Group {
    const WatermarkInputs* planned = nullptr;
    /// For each input of the task, whether its records can reach the group.
    std::vector<bool> has_input{};
    /// Those that can lower the watermark.
    std::vector<const InputProgress*> inputs{};
    Timestamp hold_time = end_of_time;
    /// A delaying operator reports a record only when its tick is done. Until then, the record's timestamp
    /// holds the watermark. These are the lowest timestamps of the open tick and of the unfinished ones.
    Timestamp oldest_in_open_tick = end_of_time;
    std::deque<Timestamp> oldest_in_unfinished_ticks{};
    /// The minimum of the three above.
    Timestamp oldest_delayed = end_of_time;
    Timestamp last_sent = no_time;
  };

  const Timestamp* append_for_record(Tick& tick, std::size_t input, Timestamp timestamp,
                                     Timestamp highest_time);
  const Timestamp* append_all(Tick& tick, Timestamp highest_time) const;
  [[nodiscard]] static Timestamp compute_watermark(const Group& group, Timestamp highest_time);

  std::size_t hold_count_;
  std::vector<Group> groups_;
  /// False if every watermark is always `end_of_time`, so that a tick's traces share one array.
  bool can_hold_back_ = false;
};

}  // namespace millrace::detail
