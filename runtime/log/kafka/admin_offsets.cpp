// Where partitions start and end.
#include <algorithm>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/kafka/admin.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

// The broker's answer to a search by time. For a leader that gave no answer, librdkafka reports another
// negative offset, and no error.
constexpr Offset nothing_found = -1;

}  // namespace

std::vector<Offset> KafkaAdmin::list_offsets(std::span<const TopicPartition> partitions, Offset which,
                                             End end) {
  if (partitions.empty()) return {};
  OffsetMap wanted;
  OffsetMap found;
  for (const TopicPartition& partition : partitions) wanted[partition] = which;
  std::string cause;
  const auto send = [&](auto* options, auto* queue) {
    const KafkaError unused{rd_kafka_AdminOptions_set_isolation_level(
        options, end == End::stable ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
                                    : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED)};
    rd_kafka_ListOffsets(client_.get(), partition_list(wanted).get(), options, queue);
  };
  const auto take_answers = [&](const KafkaEvent& result) {
    std::size_t count = 0;
    const auto** infos = rd_kafka_ListOffsets_result_infos(result.get(), &count);
    for (const auto* info : std::span{infos, count}) {
      const auto* answer = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
      if (answer->err) cause = rd_kafka_err2str(answer->err);
      if (answer->err || answer->offset < (which < 0 ? 0 : nothing_found)) continue;
      found.insert(wanted.extract({answer->topic, answer->partition})).position->second = answer->offset;
    }
  };
  // A new leader answers only once its end has reached the old one's.
  const bool answered = keep_asking(context_, [&](auto wait) {
    try {
      take_answers(send_request(client_, {"look up offsets", RD_KAFKA_ADMIN_OP_LISTOFFSETS, send}, wait));
    } catch (const Error& error) {
      cause = error.what();
    }
    // The cached metadata may be stale. This refreshes it, and throws if something is wrong.
    if (!wanted.empty()) check_exist(partitions);
    return wanted.empty();
  });
  if (!answered) {
    client_.fail("look up the offsets of " + name_of(wanted.begin()->first), RD_KAFKA_RESP_ERR__TIMED_OUT,
                 {.detail = cause.c_str()});
  }

  std::vector<Offset> offsets;
  for (const TopicPartition& partition : partitions) offsets.push_back(found.at(partition));
  return offsets;
}

std::vector<Offset> KafkaAdmin::starts(std::span<const TopicPartition> partitions) {
  return list_offsets(partitions, RD_KAFKA_OFFSET_SPEC_EARLIEST, End::written);
}

std::vector<Offset> KafkaAdmin::ends(std::span<const TopicPartition> partitions, End end) {
  // A leader that has not heard of its successor would give an old end, and a restore would stop short.
  // No restore reads a repartition, whose readers ask before every tick.
  const auto is_repartition = [](const TopicPartition& each) { return is_repartition_topic(each.topic); };
  if (end == End::written && !std::ranges::all_of(partitions, is_repartition)) check_exist(partitions);
  return list_offsets(partitions, RD_KAFKA_OFFSET_SPEC_LATEST, end);
}

std::vector<Offset> KafkaAdmin::offsets_at(std::span<const TopicPartition> partitions, Timestamp time) {
  // The ends come first, so that a record which arrives meanwhile is not passed over.
  std::vector<Offset> offsets = ends(partitions, End::stable);
  const std::vector<Offset> found = list_offsets(partitions, std::max<Timestamp>(time, 0), End::stable);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] != nothing_found) offsets[i] = found[i];
  }
  return offsets;
}

void KafkaAdmin::trim(std::span<const PartitionOffset> before) {
  if (before.empty()) return;
  const KafkaPtr<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> asked{
      rd_kafka_DeleteRecords_new(partition_list(before).get())};
  std::vector<TopicPartition> partitions;
  for (const PartitionOffset& each : before) partitions.push_back(each.partition);
  const auto send = [&](auto* options, auto* queue) {
    auto* item = asked.get();
    rd_kafka_DeleteRecords(client_.get(), &item, 1, options, queue);
  };
  keep_asking(context_, [&](auto wait) {
    check_exist(partitions);  // librdkafka would go on asking a former leader
    const KafkaEvent result =
        send_request(client_, {"trim topics", RD_KAFKA_ADMIN_OP_DELETERECORDS, send}, wait);
    check_partitions(client_, "trim", "Delete", *rd_kafka_DeleteRecords_result_offsets(result.get()));
    return true;
  });
}

}  // namespace millrace::detail
