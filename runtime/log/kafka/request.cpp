#include "millrace/runtime/log/kafka/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// Most requests go to the broker that the last metadata called the controller, which is a random one. If it
// has died, librdkafka waits for it without asking again. All topics are listed since the call that names
// none may create those in librdkafka's cache.
void refresh_metadata(const KafkaClient& client) {
  const rd_kafka_metadata_t* metadata = nullptr;
  if (!rd_kafka_metadata(client.get(), 1, nullptr, &metadata, 250)) rd_kafka_metadata_destroy(metadata);
}

}  // namespace

KafkaEvent send_request(const KafkaClient& client, const AdminRequest& request,
                        std::chrono::milliseconds wait, std::optional<std::chrono::milliseconds> lifetime) {
  const KafkaPtr<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options{
      rd_kafka_AdminOptions_new(client.get(), request.operation)};
  std::array<char, 128> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), static_cast<int>(lifetime.value_or(wait) / 1ms),
                                            unused.data(), unused.size());
  const KafkaQueue queue{rd_kafka_queue_new(client.get())};
  client.check_interruption(request.action);
  request.send(options.get(), queue.get());

  // A little longer than librdkafka, whose error says what it was waiting for.
  const auto deadline = SteadyClock::now() + wait + 500ms;
  KafkaEvent result{rd_kafka_queue_poll(queue.get(), 750)};
  while (!result) {
    client.check_interruption(request.action);
    if (SteadyClock::now() > deadline) client.fail(request.action, RD_KAFKA_RESP_ERR__TIMED_OUT);
    refresh_metadata(client);
    result.reset(rd_kafka_queue_poll(queue.get(), 750));
  }
  if (const auto code = rd_kafka_event_error(result.get()))
    client.fail(request.action, code, {.detail = rd_kafka_event_error_string(result.get())});
  return result;
}

bool keep_asking(const KafkaContext& context, absl::FunctionRef<bool(std::chrono::milliseconds wait)> done) {
  const auto start = SteadyClock::now();
  for (auto pause = 2ms;; pause = std::min(pause * 2, 200ms)) {
    const auto spent = std::chrono::ceil<std::chrono::milliseconds>(SteadyClock::now() - start);
    const auto is_last = [&] {
      return SteadyClock::now() > start + request_patience || context.interruption().stop_requested();
    };
    try {
      if (done(std::max(2000ms, std::min(spent, request_patience - spent)))) return true;
      if (is_last()) return false;
    } catch (const LogError&) {
      if (is_last()) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

PartitionList partition_list(const OffsetMap& offsets) {
  PartitionList list{rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size()))};
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(), partition.partition)->offset =
        offset;
  }
  return list;
}

PartitionList partition_list(std::span<const PartitionOffset> offsets) {
  OffsetMap greatest;
  for (const auto& [partition, offset] : offsets) greatest[partition] = std::max(greatest[partition], offset);
  return partition_list(greatest);
}

void check_partitions(const KafkaClient& client, std::string_view verb, std::string_view right,
                      const rd_kafka_topic_partition_list_t& answers) {
  for (const auto& answer : items_of(answers)) {
    if (!answer.err) continue;
    client.fail(fmt::format("{} {}", verb, name_of({answer.topic, answer.partition})), answer.err,
                {.right = right});
  }
}

}  // namespace millrace::detail
