#include "millrace/runtime/log/kafka/groups.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

bool is_in_use(rd_kafka_consumer_group_state_t state) {
  return state != RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY && state != RD_KAFKA_CONSUMER_GROUP_STATE_DEAD;
}

ConsumerGroup group_with(const rd_kafka_topic_partition_list_t& offsets) {
  ConsumerGroup group;
  for (const auto& each : items_of(offsets)) {
    if (each.offset >= 0) group.offsets.push_back({{each.topic, each.partition}, each.offset});
  }
  return group;
}

}  // namespace

PartitionList GroupCoordinator::ask_once(const AdminRequest& request, Results results,
                                         std::chrono::milliseconds wait) {
  if (!client_) {
    // When a broker answers that it is not the coordinator, librdkafka crashes unless the handle has a group.
    client_.emplace(context_, ClientRole::consumer,
                    Properties{{"group.id", group_}, {"enable.auto.commit", "false"}});
    client_->connect(5s);
  }
  // If such a request times out in librdkafka and the coordinator turns up later, freed memory is used. So it
  // gets the longest life there is, and ends with its handle.
  const KafkaEvent result = send_request(*client_, request, wait, 1h);
  std::size_t count = 0;
  const auto* answer = *results(result.get(), &count);
  if (const auto code = rd_kafka_error_code(rd_kafka_group_result_error(answer)))
    client_->fail(request.action, code);
  const auto* list = rd_kafka_group_result_partitions(answer);
  if (list == nullptr) return PartitionList{rd_kafka_topic_partition_list_new(0)};
  const auto answers = items_of(*list);
  if (std::ranges::count(answers, RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID, &rd_kafka_topic_partition_t::err) > 0)
    return nullptr;
  // Asking again would not help soon.
  if (std::ranges::count(answers, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, &rd_kafka_topic_partition_t::err) >
      0)
    throw SetupError{fmt::format("can't {}: one of their partitions does not exist", request.action)};
  check_partitions(*client_, fmt::format("{} for", request.action), "Read", *list);
  return PartitionList{rd_kafka_topic_partition_list_copy(list)};
}

PartitionList GroupCoordinator::ask(const AdminRequest& request, Results results) {
  PartitionList answers;
  keep_asking(context_, [&](auto wait) {
    absl::Cleanup forget = [&] { client_.reset(); };
    answers = ask_once(request, results, wait);
    std::move(forget).Cancel();
    return true;
  });
  return answers;
}

PartitionList GroupCoordinator::offsets() {
  const KafkaPtr<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> asked{
      rd_kafka_ListConsumerGroupOffsets_new(group_.c_str(), nullptr)};
  const auto send = [&](auto* options, auto* queue) {
    const KafkaError unused{rd_kafka_AdminOptions_set_require_stable_offsets(options, 1)};
    auto* item = asked.get();
    rd_kafka_ListConsumerGroupOffsets(client_->get(), &item, 1, options, queue);
  };
  const std::string action = fmt::format("read the offsets of group '{}'", group_);
  PartitionList list = ask({action, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS, send},
                           rd_kafka_ListConsumerGroupOffsets_result_groups);
  if (!list) client_->fail(action, RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID);
  return list;
}

bool GroupCoordinator::commit(const rd_kafka_topic_partition_list_t& offsets) {
  const KafkaPtr<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> asked{
      rd_kafka_AlterConsumerGroupOffsets_new(group_.c_str(), &offsets)};
  const auto send = [&](auto* options, auto* queue) {
    auto* item = asked.get();
    rd_kafka_AlterConsumerGroupOffsets(client_->get(), &item, 1, options, queue);
  };
  const std::string action = fmt::format("commit offsets of group '{}'", group_);
  return ask({action, RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS, send},
             rd_kafka_AlterConsumerGroupOffsets_result_groups) != nullptr;
}

ConsumerGroup KafkaGroups::find_group(const std::string& group) {
  const auto state = admin_.group_state(group);
  if (!state) return find_unlisted(group);
  if (state != RD_KAFKA_CONSUMER_GROUP_STATE_EMPTY) return {.has_members = is_in_use(*state)};
  return group_with(*GroupCoordinator{context_, group}.offsets());
}

bool KafkaGroups::has_members(const std::string& group) {
  const auto state = admin_.group_state(group);
  return state ? is_in_use(*state) : probe_members_by_commit(group);
}

// librdkafka neither lists nor describes a group of Kafka Streams' own protocol. But a broker takes an
// outsider's commit only for a group without members, and one of the same offsets changes nothing.
bool KafkaGroups::probe_members_by_commit(const std::string& group) {
  if (!may_have_groups()) return false;
  GroupCoordinator coordinator{context_, group};
  const PartitionList offsets = coordinator.offsets();
  return !group_with(*offsets).offsets.empty() && !coordinator.commit(*offsets);
}

ConsumerGroup KafkaGroups::find_unlisted(const std::string& group) {
  if (!may_have_groups()) return {};
  ConsumerGroup found = group_with(*GroupCoordinator{context_, group}.offsets());
  found.is_membership_unknown = !found.offsets.empty();
  return found;
}

// A new cluster has no coordinator until it has made this topic, and librdkafka would wait for its timeout.
bool KafkaGroups::may_have_groups() try {
  const std::string topic = "__consumer_offsets";
  return !admin_.find_topics({&topic, 1}).empty();
} catch (const SetupError&) {
  return true;  // the account may not describe it
}

void KafkaGroups::publish_offsets(const std::string& group, std::span<const PartitionOffset> offsets) try {
  if (offsets.empty()) return;
  const std::scoped_lock lock{mutex_};
  if (!publisher_ || publisher_->group() != group) publisher_.emplace(context_, group);
  if (!publisher_->commit(*partition_list(offsets)))
    throw LogError{fmt::format("can't publish the offsets of group '{}': it has live members", group)};
} catch (const SetupError& error) {
  throw LogError{error.what()};  // processing does not depend on these offsets
}

}  // namespace millrace::detail
