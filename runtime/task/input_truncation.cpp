#include "millrace/runtime/task/input_truncation.hpp"

#include <fmt/core.h>

#include "millrace/proto/record_limits.hpp"

namespace millrace::detail {

void add_leader_epochs(Log& log, const std::vector<TaskId>& tasks,
                       std::vector<std::vector<InputStart>>& starts) {
  std::vector<TopicPartition> partitions;
  std::vector<InputStart*> incomplete;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    for (InputStart& start : starts[index]) {
      if (start.position.log().has_leader_epoch() || start.position.log().offset() == 0) continue;
      partitions.push_back({start.input.topic, tasks[index].partition});
      incomplete.push_back(&start);
    }
  }
  for (std::size_t index = 0; const LogPosition& end : log.get_end_positions(partitions)) {
    InputStart& start = *incomplete[index++];
    if (end.leader_epoch == no_leader_epoch || end.offset < start.position.log().offset()) continue;
    start.position.mutable_log()->set_leader_epoch(end.leader_epoch);
    start.committed = false;
  }
}

TaskFailure make_truncation_failure(const TruncationError& error, const std::string& application) {
  const auto& [topic, partition] = error.get_partition();
  const std::string next_step =
      is_repartition_topic(topic)
          ? fmt::format("process the input again: millrace reset {}", application)
          : fmt::format(
                "choose where to resume: millrace reset {} --keep-state --input {}/{} --to-offset OFFSET",
                application, topic, partition);
  return {.what = fmt::format("{}. Stop the nodes, then {}", error.what(), next_step), .permanent = true};
}

}  // namespace millrace::detail
