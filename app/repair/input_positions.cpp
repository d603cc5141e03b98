#include "millrace/app/repair/input_positions.hpp"

#include <algorithm>

#include "millrace/runtime/task/layout.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {

std::optional<Offset> InputPosition::offset() const {
  return position ? std::optional<Offset>{position->log().offset()} : std::nullopt;
}

std::int64_t InputPosition::lag() const {
  return std::max<Offset>(0, range.end - offset().value_or(range.from));
}

std::vector<InputPosition> read_input_positions(Log& log, const std::string& application,
                                                const wire::Manifest& manifest) {
  const std::string positions = positions_topic_of(application).name;
  PositionBook book{log, positions};
  if (log.find_topic(positions)) book.catch_up(End::stable);

  std::vector<InputPosition> all;
  for (const auto& stage : manifest.stages()) {
    for (const auto& input : stage.inputs()) {
      const std::optional<TopicInfo> topic = log.find_topic(input.topic());
      if (!topic) continue;
      for (const Range& range : ranges_of(log, *topic, End::stable)) {
        all.push_back({.task = TaskId{stage.name(), range.partition.partition}.text(),
                       .topic = *topic,
                       .range = range,
                       .is_table = input.table(),
                       .is_repartition = input.partitions() == 0});
        const stored::Position* found = book.find(range.partition);
        if (found != nullptr && found->log().topic_id() == topic->id) all.back().position = *found;
      }
    }
  }
  return all;
}

stored::Position position_at(const TopicInfo& topic, Offset offset) {
  stored::Position position;
  position.set_stream_time(no_time);
  position.mutable_log()->set_topic_id(topic.id);
  position.mutable_log()->set_offset(offset);
  position.mutable_log()->set_first_partitions(topic.partitions);
  return position;
}

}  // namespace millrace::detail
