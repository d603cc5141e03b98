#include "millrace/runtime/task/task_watermarks.hpp"

#include <algorithm>
#include <ranges>

namespace millrace::detail {

TaskWatermarks::TaskWatermarks(const Stage& stage, std::span<const WatermarkSource> inputs)
    : hold_count_(stage.hold_count) {
  for (const WatermarkInputs& planned : stage.watermark_groups) {
    Group& group = groups_.emplace_back(Group{.planned = &planned});
    for (const WatermarkSource& input : inputs) {
      group.has_input.push_back(planned.sources.contains(input.source));
      if (group.has_input.back()) group.inputs.push_back(input.progress);
    }
    // One partition of a user's topic can't be behind itself.
    if (group.inputs.size() == 1 && !group.inputs.front()->get_senders()) group.inputs.clear();
    // What the operators hold is unknown until the first tick is done.
    if (!planned.holds.empty()) group.hold_time = group.oldest_delayed = no_time;
    can_hold_back_ |= !group.inputs.empty() || !planned.holds.empty();
  }
}

bool TaskWatermarks::is_compared(std::size_t input) const {
  return std::ranges::any_of(
      groups_, [input](const Group& group) { return group.has_input[input] && group.inputs.size() > 1; });
}

void TaskWatermarks::reserve(Tick& tick, std::size_t record_count) const {
  tick.watermarks.reserve(((can_hold_back_ ? record_count : 0) + 1) * groups_.size());
  if (!can_hold_back_) append_all(tick, no_time);
}

const Timestamp* TaskWatermarks::append_for_record(Tick& tick, std::size_t input, Timestamp timestamp,
                                                   Timestamp highest_time) {
  for (Group& group : groups_) {
    if (group.planned->holds.empty() || !group.has_input[input]) continue;
    group.oldest_in_open_tick = std::min(group.oldest_in_open_tick, timestamp);
    group.oldest_delayed = std::min(group.oldest_delayed, timestamp);
  }
  return append_all(tick, highest_time);
}

const Timestamp* TaskWatermarks::close_tick(Tick& tick, Timestamp highest_time) {
  tick.watermark_holds.resize(hold_count_, end_of_time);
  const Timestamp* const watermarks =
      can_hold_back_ || tick.watermarks.empty() ? append_all(tick, highest_time) : tick.watermarks.data();
  for (std::size_t index = 0; Group& group : groups_) {
    group.last_sent = watermarks[index++];
    if (!group.planned->holds.empty())
      group.oldest_in_unfinished_ticks.push_back(std::exchange(group.oldest_in_open_tick, end_of_time));
  }
  return watermarks;
}

void TaskWatermarks::on_tick_done(const Tick& tick) {
  for (Group& group : groups_) {
    if (group.planned->holds.empty()) continue;
    group.hold_time = end_of_time;
    for (const std::size_t hold : group.planned->holds)
      group.hold_time = std::min(group.hold_time, tick.watermark_holds[hold]);
    group.oldest_in_unfinished_ticks.pop_front();
    group.oldest_delayed =
        std::ranges::fold_left(group.oldest_in_unfinished_ticks, group.hold_time, std::ranges::min);
  }
}

bool TaskWatermarks::have_advanced(Timestamp highest_time) const {
  return std::ranges::any_of(groups_, [highest_time](const Group& group) {
    return compute_watermark(group, highest_time) > group.last_sent;
  });
}

Timestamp TaskWatermarks::get_hold_time(WatermarkGroup group) const {
  return groups_[static_cast<std::size_t>(group.index)].hold_time;
}

const Timestamp* TaskWatermarks::append_all(Tick& tick, Timestamp highest_time) const {
  const std::size_t first = tick.watermarks.size();
  for (const Group& group : groups_) tick.watermarks.push_back(compute_watermark(group, highest_time));
  return tick.watermarks.data() + first;
}

Timestamp TaskWatermarks::compute_watermark(const Group& group, Timestamp highest_time) {
  Timestamp watermark = group.oldest_delayed;
  for (const InputProgress* input : group.inputs) {
    Timestamp input_watermark = input->get_watermark();
    if (!input->get_senders() && input_watermark >= highest_time) continue;
    if (const EndsRound* completed = input->get_completed_round();
        group.planned->is_for_lookups && completed != nullptr)
      input_watermark = std::max(input_watermark, completed->highest_time);
    watermark = std::min(watermark, input_watermark);
  }
  return watermark;
}

}  // namespace millrace::detail
