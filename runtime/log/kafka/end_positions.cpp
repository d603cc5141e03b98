#include "millrace/runtime/log/kafka/end_positions.hpp"

#include "millrace/runtime/log/kafka/request.hpp"

namespace millrace::detail {

std::vector<LogPosition> request_end_positions(const KafkaClient& client,
                                               std::span<const TopicPartition> partitions) {
  constexpr std::chrono::seconds timeout{2};
  if (partitions.empty()) return {};
  OffsetMap requested;
  for (const TopicPartition& partition : partitions) requested[partition] = RD_KAFKA_OFFSET_SPEC_LATEST;
  const auto send = [&](auto* options, auto* queue) {
    rd_kafka_ListOffsets(client.get(), partition_list(requested).get(), options, queue);
  };

  std::map<TopicPartition, LogPosition> found;
  try {
    const KafkaEvent result =
        send_request(client, {"look up leader epochs", RD_KAFKA_ADMIN_OP_LISTOFFSETS, send}, timeout);
    std::size_t info_count = 0;
    const auto** infos = rd_kafka_ListOffsets_result_infos(result.get(), &info_count);
    for (const auto* info : std::span{infos, info_count}) {
      const auto* response = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
      if (response->err || response->offset < 0) continue;
      found[{response->topic, response->partition}] = {response->offset,
                                                       rd_kafka_topic_partition_get_leader_epoch(response)};
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the result reports every epoch as unknown
  }

  std::vector<LogPosition> positions;
  positions.reserve(partitions.size());
  for (const TopicPartition& partition : partitions) positions.push_back(found[partition]);
  return positions;
}

}  // namespace millrace::detail
