#include "millrace/runtime/log/kafka/consumers.hpp"

#include <algorithm>

#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

Properties get_consumer_tuning(Pace pace, std::size_t memory) {
  constexpr std::size_t kib = 1024;
  const bool busy = pace != Pace::quiet;
  const FetchLimits limits = limits_of(pace);
  return {{"auto.offset.reset", "error"},
          {"auto.commit.enable", "false"},
          {"check.crcs", "true"},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"},
          {"isolation.level", "read_committed"},
          {"fetch.error.backoff.ms", "50"},
          // A record pins the whole response that it came in.
          {"fetch.max.bytes", std::to_string(std::clamp(memory / 32, 1024 * kib, 16 * 1024 * kib))},
          {"fetch.queue.backoff.ms", busy ? "2" : "20"},
          {"fetch.wait.max.ms", std::to_string(get_max_fetch_wait(pace).count())},
          {"max.partition.fetch.bytes", std::to_string(limits.fetch_bytes)},
          {"queued.max.messages.kbytes", std::to_string(limits.queue.bytes / kib)},
          {"queued.min.messages", std::to_string(limits.queue.records)}};
}

}  // namespace

Consumers::Consumer::Consumer(KafkaContext& context, PrefetchBudget& budget, Pace pace)
    : pace(pace),
      decompression_limiter(std::bind_front(&PrefetchBudget::get_decompression_limit, &budget, pace)),
      client(context, ClientRole::consumer, get_consumer_tuning(pace, context.options().memory_bytes),
             [this](rd_kafka_conf_t* conf) { decompression_limiter.install(conf); }) {}

Consumers::Consumers(KafkaContext& context) : context_(context), budget_(context.options().memory_bytes) {
  consumers_.emplace_back(context, budget_, Pace::slow);  // a bad property is reported now
}

const KafkaClient& Consumers::get_shared_client() {
  const std::scoped_lock lock{mutex_};
  return consumers_.front().client;
}

Consumers::Consumer& Consumers::acquire(const TopicPartition& partition, Pace pace) {
  const std::scoped_lock lock{mutex_};
  // A handle can read a partition only once.
  for (Consumer& consumer : consumers_) {
    if (consumer.pace == pace && consumer.partitions.insert(partition).second) return consumer;
  }
  Consumer& added = consumers_.emplace_back(context_, budget_, pace);
  added.partitions.insert(partition);
  return added;
}

void Consumers::release(Consumer& consumer, const TopicPartition& partition) {
  const std::scoped_lock lock{mutex_};
  consumer.partitions.erase(partition);
}

Fetch::Fetch(Consumers& pool, const TopicPartition& partition, LogPosition from, Pace pace,
             std::function<void()>& wake)
    : partition_(partition),
      consumer_(&pool.acquire(partition, pace), [&](auto* consumer) { pool.release(*consumer, partition); }),
      topic_(client().topic(partition.topic)),
      queue_(rd_kafka_queue_new(client().get())),
      position_(rd_kafka_topic_partition_list_new(1)) {
  auto* entry =
      rd_kafka_topic_partition_list_add(position_.get(), partition.topic.c_str(), partition.partition);
  if (rd_kafka_consume_start_queue(topic_.get(), partition.partition, from.offset, queue_.get()) != 0) {
    client().fail("read " + name_of(partition), rd_kafka_last_error());
  }
  if (from.leader_epoch != no_leader_epoch && from.offset > 0) {
    // Only a seek takes an epoch. It discards whatever has been fetched since the start.
    entry->offset = from.offset;
    rd_kafka_topic_partition_set_leader_epoch(entry, from.leader_epoch);
    // It fails only for an empty list, or for a handle that is no consumer.
    const KafkaError unused{rd_kafka_seek_partitions(client().get(), position_.get(), 0)};
  }
  const auto on_arrival = [](rd_kafka_t*, void* function) {
    (*static_cast<std::function<void()>*>(function))();
  };
  rd_kafka_queue_cb_event_enable(queue_.get(), on_arrival, &wake);
}

Fetch::~Fetch() {
  rd_kafka_queue_cb_event_enable(queue_.get(), nullptr, nullptr);
  rd_kafka_consume_stop(topic_.get(), partition_.partition);  // waits only for librdkafka's main thread
}

std::size_t Fetch::take(std::span<rd_kafka_message_t*> messages) {
  const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), 0, messages.data(), messages.size());
  if (count < 0) client().fail("read " + name_of(partition_), rd_kafka_last_error());
  return static_cast<std::size_t>(count);
}

LogPosition Fetch::position() {
  rd_kafka_position(client().get(), position_.get());
  return {position_->elems->offset, rd_kafka_topic_partition_get_leader_epoch(position_->elems)};
}

Offset Fetch::known_end() const {
  Offset start = -1;
  Offset end = -1;
  rd_kafka_get_watermark_offsets(client().get(), partition_.topic.c_str(), partition_.partition, &start,
                                 &end);
  return end;
}

}  // namespace millrace::detail
