#include "tests/simulation/world/partition_history.hpp"

#include <algorithm>
#include <ranges>
#include <string>

#include "millrace/runtime/log/read_to_end.hpp"

namespace simulation {

using namespace millrace;

void PartitionHistory::compact(Log& log, const TopicPartition& partition, Offset tombstone_end) {
  std::map<std::string, Offset> latest_offsets;
  read_to_end(log, partition, 0, [&](const LogRecord& record) {
    const auto [latest, is_new] = latest_offsets.try_emplace(std::string{*record.key}, record.offset);
    if (!is_new) removed_offsets.insert(std::exchange(latest->second, record.offset));
    if (!record.value && record.offset < tombstone_end) removed_offsets.insert(record.offset);
  });
}

bool PartitionHistory::is_truncated(Offset offset, int leader_epoch) const {
  return leader_epoch >= 0 && std::ranges::any_of(epoch_ends | std::views::drop(leader_epoch),
                                                  [&](Offset end) { return end < offset; });
}

}  // namespace simulation
