#include "millrace/runtime/log/kafka/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stop_token>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/journal/journal.hpp"
#include "millrace/runtime/log/kafka/producer.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// What one transaction writes to one partition.
struct Destination {
  rd_kafka_topic_t* topic = nullptr;
  std::size_t max_record_bytes = 0;
  std::size_t unflushed_bytes = 0;
  AcknowledgedOffsets offsets;  // of each append's first and last record
};

constexpr std::size_t bulk_messages = 256;

Properties get_producer_tuning(bool transactional, const std::string& id) {
  Properties tuning{{"delivery.report.only.error", "true"},
                    {"enable.idempotence", "true"},
                    {"enable.sparse.connections", "false"},
                    {"linger.ms", "20"},  // a commit does not wait for it
                    {"message.max.bytes", std::to_string(largest_written_batch)}};
  if (transactional) tuning.insert({{"transactional.id", id}, {"transaction.timeout.ms", "30000"}});
  // So that a process which wakes from a long pause drops what it had queued.
  if (!transactional) tuning["message.timeout.ms"] = std::to_string(JournalSettings{}.write_time.count());
  return tuning;
}

class KafkaWriter final : public Writer {
 public:
  KafkaWriter(KafkaContext& context, KafkaAdmin& admin, RecentCommits& commits, const std::string& id)
      : admin_(admin),
        commits_(commits),
        id_(id),
        transactional_(context.options().transactions),
        interruption_(context.interruption()) {
    client_.emplace(context, ClientRole::producer, get_producer_tuning(transactional_, id),
                    [this](rd_kafka_conf_t* conf) { watch_producer(conf, commit_was_lost_); });
    timeout_ = transactional_ ? std::chrono::milliseconds{client_->number_property("transaction.timeout.ms")}
                              : JournalSettings{}.write_time;
    batch_bytes_ = static_cast<std::size_t>(client_->number_property("batch.size"));
    deadline_ = SteadyClock::now() + std::max<std::chrono::milliseconds>(timeout_, 30s);
    // Without a connection, librdkafka looks for the coordinator only after 500 ms. The first answer comes
    // from a bootstrap connection, which it then closes.
    client_->connect(15s);
    client_->connect(15s);
    if (transactional_) call("open", rd_kafka_init_transactions);
  }

  void commit(std::span<Append> appends) override {
    commit_validated(appends, [] {});
  }

  void commit_validated(std::span<Append> appends, const std::function<void()>& validate) override {
    if (!client_) throw_spent(id_);
    deadline_ = SteadyClock::now() + timeout_;
    try {
      client_->check_interruption("commit");
      find_destinations(appends);
      if (!transactional_) validate();
      if (transactional_)
        check("begin a transaction of", KafkaError{rd_kafka_begin_transaction(client_->get())});
      for (const Append& append : appends) send(append);
      // Meanwhile librdkafka adds the partitions to the transaction, so the two round trips overlap.
      if (transactional_) validate();
      const std::stop_callback stop_waiting{interruption_, [this] { purge(); }};
      transactional_ ? call("commit", rd_kafka_commit_transaction) : flush();
      report_offsets(appends);
    } catch (...) {
      abandon();
      throw;
    }
    // If librdkafka sent the commit twice, the late copy could end this producer's next transaction halfway.
    if (commit_was_lost_) close();
  }

 private:
  struct Topic {
    TopicInfo info;
    KafkaTopic handle;
  };

  void check(std::string_view verb, const KafkaError& error) {
    if (!error) return;
    const auto code = rd_kafka_error_code(error.get());
    std::string action = fmt::format("{} writer '{}'", verb, id_);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
      // librdkafka does not say which of them it was.
      std::set<std::string> names;
      for (const auto& [partition, destination] : destinations_) names.insert(partition.topic);
      action += fmt::format(", which writes to {}", fmt::join(names, ", "));
    }
    client_->fail(action, code, {.detail = rd_kafka_error_string(error.get())});
  }

  void call(std::string_view verb, rd_kafka_error_t* (*function)(rd_kafka_t*, int)) {
    while (true) {
      const KafkaError error{function(client_->get(), milliseconds_until(deadline_))};
      const bool again = error && !rd_kafka_error_is_fatal(error.get()) &&
                         !rd_kafka_error_txn_requires_abort(error.get()) &&
                         rd_kafka_error_is_retriable(error.get());
      if (!again || SteadyClock::now() >= deadline_) return check(verb, error);
    }
  }

  // By itself, the producer would refuse a topic's new partitions for minutes.
  void learn_partitions(const std::string& name, rd_kafka_topic_t* topic) {
    const rd_kafka_metadata_t* metadata = nullptr;
    if (const auto code =
            rd_kafka_metadata(client_->get(), 0, topic, &metadata, milliseconds_until(deadline_)))
      client_->fail(fmt::format("find the partitions of '{}'", name), code);
    rd_kafka_metadata_destroy(metadata);
  }

  void find_destinations(std::span<const Append> appends) {
    std::vector<std::string> unknown;
    for (const Append& append : appends) {
      if (append.to.partition >= topics_[append.to.topic].info.partitions) unknown.push_back(append.to.topic);
    }
    for (auto& info : admin_.describe(unknown)) {
      if (!info) continue;
      Topic& topic = topics_[info->name];
      if (topic.handle) learn_partitions(info->name, topic.handle.get());
      topic = {*info, client_->topic(info->name)};
    }
    destinations_.clear();
    for (const Append& append : appends) {
      const Topic& topic = topics_[append.to.topic];
      if (append.to.partition < 0 || append.to.partition >= topic.info.partitions) {
        admin_.check_exist({&append.to, 1});
        throw LogError{"the brokers disagree on whether there is " + name_of(append.to)};
      }
      Destination& destination = destinations_[append.to];
      destination.topic = topic.handle.get();
      destination.max_record_bytes = with_letter_room(topic.info.max_record_bytes);
    }
  }

  void send(const Append& append) {
    Destination& destination = destinations_[append.to];
    const std::size_t limit = destination.max_record_bytes;
    const std::size_t count = append.records->count();
    const bool in_bulk = append.is_bare && limit >= batch_bytes_;
    RecordCursor cursor{append.records->bytes()};
    RecordView record;
    for (std::size_t i = 0; cursor.next(record); ++i) {
      const std::size_t size = record.payload_size();
      if (size > limit) throw_too_large(append.to, size, limit);
      if (limit < batch_bytes_) keep_batch_within_limit(destination, size);
      if (!transactional_ && i % bulk_messages == 0) check_deadline();
      AcknowledgedOffsets* const noted = i == 0 || i + 1 == count ? &destination.offsets : nullptr;
      if (!in_bulk) {
        while (const auto code =
                   produce_record(client_->get(), destination.topic, append.to.partition, record, noted))
          wait_for_room_or_fail(append.to, code);
        continue;
      }
      bulk_.push_back(bare_message(record, noted));
      if (bulk_.size() == bulk_messages || i + 1 == count) produce_bulk(append.to, destination.topic);
    }
  }

  // Past the deadline, another writer may have taken over, so nothing more is sent.
  void check_deadline() const {
    if (SteadyClock::now() >= deadline_) client_->fail("write", RD_KAFKA_RESP_ERR__TIMED_OUT);
  }

  void flush() {
    check_deadline();
    const auto code = rd_kafka_flush(client_->get(), milliseconds_until(deadline_));
    if (!transactional_) client_->check_deliveries();
    if (code) client_->fail("write", code);
  }

  // librdkafka has one batch size for all topics, so only a flush can end a batch sooner.
  void keep_batch_within_limit(Destination& destination, std::size_t size) {
    constexpr std::size_t record_framing = 40;
    if (destination.unflushed_bytes > 0 &&
        destination.unflushed_bytes + size > destination.max_record_bytes) {
      flush();
      for (auto& [partition, other] : destinations_) other.unflushed_bytes = 0;
    }
    destination.unflushed_bytes += size + record_framing;
  }

  // It takes the locks and reads the clock once.
  void produce_bulk(const TopicPartition& to, rd_kafka_topic_t* topic) {
    for (std::span rest{bulk_}; !rest.empty();) {
      const auto taken = static_cast<std::size_t>(
          rd_kafka_produce_batch(topic, to.partition, 0, rest.data(), static_cast<int>(rest.size())));
      const auto refused = std::ranges::find_if(rest, &rd_kafka_message_t::err);
      // Only a full queue refuses all that follow too; after any other refusal the transaction fails.
      if (refused != rest.end()) wait_for_room_or_fail(to, refused->err);
      rest = rest.subspan(taken);
    }
    bulk_.clear();
  }

  void wait_for_room_or_fail(const TopicPartition& to, rd_kafka_resp_err_t code) {
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && SteadyClock::now() < deadline_) {
      client_->check_interruption("write");
      rd_kafka_flush(client_->get(), 2);
      return;
    }
    // The transaction has failed already. Only its own calls tell why, and they can no longer commit it.
    if (transactional_ && (code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__FATAL))
      call("commit", rd_kafka_commit_transaction);
    client_->fail("write to " + name_of(to), code);
  }

  void report_offsets(std::span<Append> appends) {
    for (const auto& [partition, destination] : destinations_) {
      if (transactional_ && destination.offsets.last >= 0) commits_.add(partition, destination.offsets.first);
    }
    for (Append& append : appends) {
      if (!append.wants_end) continue;
      // There is no offset if nothing was written, or if the broker took a retry for a duplicate.
      const Offset last = destinations_[append.to].offsets.last;
      append.end = last >= 0 ? last + 1 : admin_.ends({&append.to, 1}, End::written).front();
    }
  }

  // Fails every message that is not yet acknowledged, and with them the commit.
  void purge() const {
    rd_kafka_purge(client_->get(),
                   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
  }

  // An abort spares readers the wait for a fence. librdkafka refuses it if the commit may have happened.
  void abandon() {
    purge();
    const KafkaError unused{transactional_ ? rd_kafka_abort_transaction(client_->get(), 2000) : nullptr};
    close();
  }

  // Afterwards no message points into the caller's buffers.
  void close() {
    topics_.clear();
    client_.reset();
  }

  KafkaAdmin& admin_;
  RecentCommits& commits_;
  std::string id_;
  bool transactional_;
  std::stop_token interruption_;
  std::atomic<bool> commit_was_lost_ = false;
  std::chrono::milliseconds timeout_{};
  std::size_t batch_bytes_ = 0;
  SteadyClock::time_point deadline_;
  std::map<TopicPartition, Destination> destinations_;
  std::vector<rd_kafka_message_t> bulk_;
  std::optional<KafkaClient> client_;  // empty once spent
  std::map<std::string, Topic> topics_;
};

}  // namespace

std::unique_ptr<Writer> open_kafka_writer(KafkaContext& context, KafkaAdmin& admin, RecentCommits& commits,
                                          const std::string& id) {
  return std::make_unique<KafkaWriter>(context, admin, commits, id);
}

}  // namespace millrace::detail
