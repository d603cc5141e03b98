#pragma once

#include <absl/functional/function_ref.h>

#include <span>

#include "millrace/runtime/log/kafka/client.hpp"

// How requests of librdkafka's admin interface are sent, and sent again.
namespace millrace::detail {

/// How long one call goes on asking.
inline constexpr std::chrono::seconds request_patience{15};

using KafkaEvent = KafkaPtr<rd_kafka_event_t, rd_kafka_event_destroy>;

struct AdminRequest {
  /// What it does, for errors.
  std::string_view action;
  rd_kafka_admin_op_t operation;
  absl::FunctionRef<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)> send;
};

/// Sends the request once and waits for its result. Throws if it failed as a whole. librdkafka gives it up
/// after `lifetime`, which by default is `wait`.
KafkaEvent send_request(const KafkaClient& client, const AdminRequest& request,
                        std::chrono::milliseconds wait,
                        std::optional<std::chrono::milliseconds> lifetime = std::nullopt);

/// Asks until `done`, also after a LogError. Each try may wait longer than the last: a short wait gets away
/// from a dead broker, a long one lets a slow one answer. If patience runs out, it throws the last try's
/// error, or returns false.
bool keep_asking(const KafkaContext& context, absl::FunctionRef<bool(std::chrono::milliseconds wait)> done);

using OffsetMap = std::map<TopicPartition, Offset>;

PartitionList partition_list(const OffsetMap& offsets);
/// With the greatest offset of a partition that is named twice, which librdkafka would refuse.
PartitionList partition_list(std::span<const PartitionOffset> offsets);

inline std::span<const rd_kafka_topic_partition_t> items_of(const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<std::size_t>(list.cnt)};
}

/// Throws the first partition's error. `right` is the ACL that `verb` takes.
void check_partitions(const KafkaClient& client, std::string_view verb, std::string_view right,
                      const rd_kafka_topic_partition_list_t& answers);

}  // namespace millrace::detail
