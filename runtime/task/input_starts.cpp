#include "millrace/runtime/task/input_starts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/runtime/dsl/topic_pattern.hpp"

namespace millrace::detail {
namespace {

/// Null if the partition has not been read.
const stored::Position* committed_position(const Layout& layout, const PositionBook& positions,
                                           const StageInput& input, std::int32_t partition) {
  const stored::Position* committed = positions.find({input.topic, partition});
  if (committed == nullptr || committed->log().topic_id() == layout.topics.at(input.topic).id)
    return committed;
  // A repartition topic is made again only when a redeploy drops it.
  if (layout.plan->nodes[input.source].role == Role::repartition_source) return nullptr;
  throw SetupError(
      fmt::format("the topic '{}' was deleted and made again, so the application's position in it "
                  "means nothing: reset the application",
                  input.topic));
}

/// Whether `source` reads a pattern, and has a position in some topic that matches it.
bool has_pattern_started(const Layout& layout, const PositionBook& positions, const PlannedNode& source) {
  if (source.pattern.empty()) return false;
  const auto matches_pattern = compile_topic_pattern(source.pattern);
  const auto was_read = [&](const std::string& topic) {
    return positions.find({topic, 0}) != nullptr && matches_pattern(topic);
  };
  return std::ranges::any_of(layout.previous_inputs, was_read) ||
         std::ranges::any_of(layout.stages[source.stage].inputs, was_read, &StageInput::topic);
}

/// Returns how many partitions the input had when its source first started. The reset policy applies only to
/// those.
std::int32_t get_initial_partition_count(const Layout& layout, const PositionBook& positions,
                                         const StageInput& input) {
  // One task commits its first positions in partition 0 of all the stage's inputs together.
  if (const stored::Position* first = positions.find({input.topic, 0}))
    return first->log().first_partitions();
  return has_pattern_started(layout, positions, layout.plan->nodes[input.source])
             ? 0
             : layout.topics.at(input.topic).partitions;
}

}  // namespace

std::vector<std::vector<InputStart>> find_input_starts(const Environment& environment,
                                                       PositionBook& positions,
                                                       const std::vector<TaskId>& tasks) {
  struct Unread {
    std::vector<TopicPartition> partitions;
    std::vector<stored::LogCursor*> cursors;
  };

  const Layout& layout = *environment.layout;
  positions.catch_up();
  std::vector<std::vector<InputStart>> all;
  std::map<Reset, Unread> unread;
  for (const TaskId& task : tasks) {
    const std::vector<StageInput> inputs = layout.inputs_of(layout.stage_of(task), task.partition);
    std::vector<InputStart>& starts = all.emplace_back(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const TopicPartition partition{inputs[i].topic, task.partition};
      const std::string& topic_id = layout.topics.at(partition.topic).id;
      const stored::Position* committed = committed_position(layout, positions, inputs[i], task.partition);
      starts[i] = {inputs[i], committed != nullptr ? *committed : stored::Position{}, committed != nullptr};
      if (committed != nullptr) continue;

      const PlannedNode& source = layout.plan->nodes[inputs[i].source];
      const std::int32_t first_partitions = get_initial_partition_count(layout, positions, inputs[i]);
      const bool is_all_new = source.role == Role::repartition_source || task.partition >= first_partitions;
      Unread& group = unread[is_all_new ? Reset::earliest : source.reset.value_or(environment.tuning.reset)];
      starts[i].position.set_stream_time(no_time);
      group.partitions.push_back(partition);
      stored::LogCursor& cursor = *group.cursors.emplace_back(starts[i].position.mutable_log());
      cursor.set_topic_id(topic_id);
      cursor.set_first_partitions(first_partitions);
    }
  }

  for (const auto& [reset, group] : unread) {
    const std::vector<Offset> offsets = reset == Reset::earliest
                                            ? environment.log->starts(group.partitions)
                                            : environment.log->ends(group.partitions, End::stable);
    for (std::size_t i = 0; i < offsets.size(); ++i) group.cursors[i]->set_offset(offsets[i]);
  }
  return all;
}

}  // namespace millrace::detail
