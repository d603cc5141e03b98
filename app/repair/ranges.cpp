#include "millrace/app/repair/ranges.hpp"

#include <utility>

#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::detail {

std::vector<TopicPartition> partitions_of(const TopicInfo& topic) {
  std::vector<TopicPartition> partitions(static_cast<std::size_t>(topic.partitions));
  for (std::int32_t number = 0; TopicPartition& partition : partitions) partition = {topic.name, number++};
  return partitions;
}

std::vector<Range> ranges_of(Log& log, const TopicInfo& topic, End end) {
  const std::vector<TopicPartition> partitions = partitions_of(topic);
  const std::vector<Offset> starts = log.starts(partitions);
  const std::vector<Offset> ends = log.ends(partitions, end);
  std::vector<Range> ranges(partitions.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i] = {partitions[i], starts[i], ends[i]};
  return ranges;
}

void RangeReader::expect(std::span<const Range> ranges) {
  for (const Range& range : ranges) total_ += range.end - range.from;
}

void RangeReader::read(const Range& range, const std::function<void(const LogRecord&)>& visit) {
  constexpr Offset step = 1024;
  Offset told = range.from;
  const auto tell = [&](Offset reached) {
    if (advance_) advance_(reached - std::exchange(told, reached), total_);
  };
  read_range(log_, range.partition, range.from, range.end, [&](const LogRecord& record) {
    visit(record);
    if (record.offset - told >= step) tell(record.offset);
  });
  tell(range.end);
}

}  // namespace millrace::detail
