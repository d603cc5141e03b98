#include "millrace/runtime/log/kafka/producer.hpp"

#include <algorithm>
#include <tuple>

namespace millrace::detail {
namespace {

rd_kafka_resp_err_t note_offset(rd_kafka_t* /*handle*/, rd_kafka_message_t* message, void* /*unused*/) {
  if (auto* offsets = static_cast<AcknowledgedOffsets*>(message->_private)) {
    offsets->first = std::min<Offset>(offsets->first, message->offset);
    offsets->last = message->offset;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

rd_kafka_resp_err_t note_lost_commit(rd_kafka_t* /*handle*/, int /*socket*/, const char* /*broker*/,
                                     std::int32_t /*broker_id*/, std::int16_t request,
                                     std::int16_t /*version*/, std::int32_t /*number*/, std::size_t /*size*/,
                                     std::int64_t /*time*/, rd_kafka_resp_err_t code, void* was_lost) {
  constexpr std::int16_t end_transaction = 26;
  if (request == end_transaction && code) *static_cast<std::atomic<bool>*>(was_lost) = true;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

using KafkaHeaders = KafkaPtr<rd_kafka_headers_t, rd_kafka_headers_destroy>;

KafkaHeaders headers_of(std::string_view encoded) {
  if (encoded.empty()) return nullptr;
  KafkaHeaders headers{rd_kafka_headers_new(4)};
  for (ByteReader reader{encoded}; !reader.rest().empty();) {
    const std::string_view name = reader.take(reader.varint());
    const NullableBytes value = reader.nullable();
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value ? value->data() : nullptr,
                        value ? std::ssize(*value) : 0);
  }
  return headers;
}

}  // namespace

void watch_producer(rd_kafka_conf_t* conf, std::atomic<bool>& commit_was_lost) {
  const auto on_new = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* was_lost, char*, std::size_t) {
    rd_kafka_interceptor_add_on_response_received(handle, "millrace", note_lost_commit, was_lost);
    return rd_kafka_interceptor_add_on_acknowledgement(handle, "millrace", note_offset, nullptr);
  };
  rd_kafka_conf_interceptor_add_on_new(conf, "millrace", on_new, &commit_was_lost);
}

rd_kafka_resp_err_t produce_record(rd_kafka_t* producer, rd_kafka_topic_t* topic, std::int32_t partition,
                                   const RecordView& record, AcknowledgedOffsets* noted) {
  const rd_kafka_message_t bare = bare_message(record, noted);
  KafkaHeaders headers = headers_of(record.headers);
  // librdkafka replaces timestamp 0 with the present, which would make every other record of that time late.
  const Timestamp timestamp = record.timestamp == 0 ? 1 : record.timestamp;
  const auto code = rd_kafka_producev(
      producer, RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, partition, RD_KAFKA_VTYPE_KEY, bare.key,
      bare.key_len, RD_KAFKA_VTYPE_VALUE, bare.payload, bare.len, RD_KAFKA_VTYPE_TIMESTAMP, timestamp,
      RD_KAFKA_VTYPE_OPAQUE, noted, RD_KAFKA_VTYPE_HEADERS, headers.get(), RD_KAFKA_VTYPE_END);
  if (!code) std::ignore = headers.release();  // the message has taken them
  return code;
}

}  // namespace millrace::detail
