#pragma once

#include "millrace/runtime/log/kafka/admin.hpp"

namespace millrace::detail {

/// Requests to one group's coordinator, on a handle that is replaced after any failure. That forgets where
/// the coordinator was, which librdkafka never does by itself. Used by one thread at a time.
class GroupCoordinator {
 public:
  GroupCoordinator(KafkaContext& context, std::string group) : context_(context), group_(std::move(group)) {}

  [[nodiscard]] const std::string& group() const { return group_; }

  PartitionList offsets();
  /// False if the broker refused them because the group has members.
  bool commit(const rd_kafka_topic_partition_list_t& offsets);

 private:
  using Results = const rd_kafka_group_result_t** (*)(const rd_kafka_event_t*, std::size_t*);

  /// Null if the group has members, and refuses the request for that.
  PartitionList ask(const AdminRequest& request, Results results);
  PartitionList ask_once(const AdminRequest& request, Results results, std::chrono::milliseconds wait);

  KafkaContext& context_;
  std::string group_;
  std::optional<KafkaClient> client_;
};

/// Consumer groups. Safe to call from any thread. The methods do what Log's of the same names do.
class KafkaGroups {
 public:
  KafkaGroups(KafkaContext& context, KafkaAdmin& admin) : context_(context), admin_(admin) {}

  ConsumerGroup find_group(const std::string& group);
  bool has_members(const std::string& group);
  void publish_offsets(const std::string& group, std::span<const PartitionOffset> offsets);

 private:
  ConsumerGroup find_unlisted(const std::string& group);
  bool probe_members_by_commit(const std::string& group);
  bool may_have_groups();

  KafkaContext& context_;
  KafkaAdmin& admin_;
  std::mutex mutex_;
  std::optional<GroupCoordinator> publisher_;
};

}  // namespace millrace::detail
