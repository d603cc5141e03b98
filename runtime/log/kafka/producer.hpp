#pragma once

#include <limits>

#include "millrace/runtime/log/kafka/client.hpp"

// Records as librdkafka's producer takes them, and what it tells only to interceptors.
namespace millrace::detail {

/// The offsets that the broker gave to the messages that point here. Set by librdkafka's threads, before a
/// flush returns.
struct AcknowledgedOffsets {
  std::atomic<Offset> first = std::numeric_limits<Offset>::max();
  std::atomic<Offset> last = -1;
};

/// Makes the producer fill in AcknowledgedOffsets, which is far cheaper than a delivery report for each
/// record. It sets `commit_was_lost` when a commit gets no answer, since librdkafka then sends it again
/// without a word.
void watch_producer(rd_kafka_conf_t* conf, std::atomic<bool>& commit_was_lost);

/// For rd_kafka_produce_batch, which can't carry timestamps or headers. It points into the record.
inline rd_kafka_message_t bare_message(const RecordView& record, AcknowledgedOffsets* noted) {
  // librdkafka tells null from empty by the pointer alone.
  const auto address_of = [](NullableBytes bytes) -> void* {
    if (!bytes) return nullptr;
    return const_cast<char*>(bytes->empty() ? "" : bytes->data());
  };
  rd_kafka_message_t message{};
  message.key = address_of(record.key);
  message.key_len = record.key ? record.key->size() : 0;
  message.payload = address_of(record.value);
  message.len = record.value ? record.value->size() : 0;
  message._private = noted;
  return message;
}

/// Queues the record, whose value must last until it is acknowledged or purged.
rd_kafka_resp_err_t produce_record(rd_kafka_t* producer, rd_kafka_topic_t* topic, std::int32_t partition,
                                   const RecordView& record, AcknowledgedOffsets* noted);

}  // namespace millrace::detail
