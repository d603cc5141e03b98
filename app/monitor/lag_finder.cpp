#include "millrace/app/monitor/lag_finder.hpp"

#include <algorithm>

namespace millrace::detail {

std::map<TaskId, std::int64_t> LagFinder::find(const ControlState& state, const Layout& layout) {
  std::vector<TaskId> readers;
  std::vector<TopicPartition> partitions;
  for (const TaskId& id : layout.tasks()) {
    const auto task = state.tasks.find(id.text());
    if (task == state.tasks.end()) continue;
    const wire::TaskEntry& entry = task->second;
    const wire::MemberEntry* member =
        state.member(entry.owner().empty() ? entry.last_owner() : entry.owner());
    if (member == nullptr || member->node().process() != session_.self.process()) continue;
    for (const StageInput& input : layout.inputs_of(layout.stage_of(id), id.partition)) {
      readers.push_back(id);
      partitions.push_back({input.topic, id.partition});
    }
  }
  if (!partitions.empty()) update_ends(partitions);

  std::map<TaskId, std::int64_t> lags;
  session_.board->with([&](const TaskFacts& facts) {
    for (std::size_t i = 0; i < partitions.size(); ++i) {
      const auto end = ends_.find(partitions[i]);
      const auto start = facts.started_at.find(partitions[i]);
      if (end == ends_.end() || start == facts.started_at.end()) continue;
      const auto committed = facts.committed.find(partitions[i]);
      const Offset position =
          std::max(start->second, committed == facts.committed.end() ? 0 : committed->second);
      lags[readers[i]] += std::max<Offset>(0, end->second - position);
    }
  });
  return lags;
}

void LagFinder::update_ends(std::vector<TopicPartition> partitions) {
  using namespace std::chrono_literals;
  constexpr int most_late_calls = 2;
  if (!next_ends_.valid()) {
    next_ends_ = std::async(std::launch::async, [log = session_.log, partitions = std::move(partitions)] {
      Ends ends;
      for (std::size_t i = 0; const Offset end : log->ends(partitions, End::stable))
        ends[partitions[i++]] = end;
      return ends;
    });
  }
  if (next_ends_.wait_for(500ms) != std::future_status::ready) {
    if (++late_calls_ > most_late_calls) trouble_ = "the log does not answer";
    return;
  }
  late_calls_ = 0;
  try {
    ends_ = next_ends_.get();
    trouble_.clear();
  } catch (const Error& error) {
    trouble_ = error.what();
  }
}

}  // namespace millrace::detail
