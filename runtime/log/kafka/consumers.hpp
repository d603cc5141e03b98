#pragma once

#include <list>
#include <set>

#include "millrace/runtime/log/kafka/client.hpp"
#include "millrace/runtime/log/kafka/decompression_limiter.hpp"
#include "millrace/runtime/log/kafka/pacer.hpp"

namespace millrace::detail {

/// The pooled consumer handles of one log. Safe to call from any thread.
class Consumers {
 public:
  explicit Consumers(KafkaContext& context);

  PrefetchBudget& budget() { return budget_; }

  /// A handle for requests that change no reader's state.
  const KafkaClient& get_shared_client();

 private:
  friend class Fetch;

  struct Consumer {
    Consumer(KafkaContext& context, PrefetchBudget& budget, Pace pace);

    Pace pace;
    std::set<TopicPartition> partitions;
    DecompressionLimiter decompression_limiter;
    KafkaClient client;
  };

  Consumer& acquire(const TopicPartition& partition, Pace pace);
  void release(Consumer& consumer, const TopicPartition& partition);

  KafkaContext& context_;
  PrefetchBudget budget_;
  std::mutex mutex_;
  std::list<Consumer> consumers_;
};

/// Fetches one partition into a queue of its own. Used by one thread at a time. No call waits for the
/// network.
class Fetch {
 public:
  /// Calls `wake`, which must outlive it, when the queue stops being empty. If `from` has a leader epoch,
  /// nothing arrives before the leader has validated it.
  Fetch(Consumers& pool, const TopicPartition& partition, LogPosition from, Pace pace,
        std::function<void()>& wake);
  Fetch(const Fetch&) = delete;
  Fetch& operator=(const Fetch&) = delete;
  ~Fetch();

  [[nodiscard]] Pace pace() const { return consumer_->pace; }
  [[nodiscard]] const KafkaClient& client() const { return consumer_->client; }

  /// Moves what has arrived to `messages`, for the caller to destroy, and returns how many.
  std::size_t take(std::span<rd_kafka_message_t*> messages);

  /// Past the last record or marker that was taken from the queue; negative if none was.
  LogPosition position();

  /// Whether this message is no error, but reports a batch that is left for the next fetch. Call it once.
  bool acknowledge_deferral(const rd_kafka_message_t& message) {
    return message.err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION &&
           consumer_->decompression_limiter.acknowledge_deferral();
  }

  /// How many records are waiting to be taken.
  [[nodiscard]] std::size_t queued() const { return rd_kafka_queue_length(queue_.get()); }

  /// The written end, as the last fetch found it; negative before the first.
  [[nodiscard]] Offset known_end() const;

 private:
  const TopicPartition& partition_;
  std::unique_ptr<Consumers::Consumer, std::function<void(Consumers::Consumer*)>> consumer_;
  KafkaTopic topic_;
  KafkaQueue queue_;
  PartitionList position_;
};

}  // namespace millrace::detail
