#include "millrace/runtime/log/kafka_log.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <ranges>

#include "millrace/runtime/log/journal/journal.hpp"
#include "millrace/runtime/log/kafka/end_positions.hpp"
#include "millrace/runtime/log/kafka/groups.hpp"
#include "millrace/runtime/log/kafka/reader.hpp"
#include "millrace/runtime/log/kafka/writer.hpp"
#include "millrace/runtime/log/stall_detector.hpp"

namespace millrace {
namespace detail {
namespace {

constexpr const char* record_age_setting = "message.timestamp.before.max.ms";

bool uses_journal(const KafkaOptions& options) {
  return !options.transactions && !options.application.empty();
}

// The brokers reject late state records, but only this timeout discards a paused producer's queued output.
KafkaOptions check_message_timeout(KafkaOptions options) {
  if (!uses_journal(options)) return options;
  const std::int64_t max_timeout_ms = JournalSettings{}.write_time.count();
  for (const char* name : {"message.timeout.ms", "delivery.timeout.ms", "producer.message.timeout.ms",
                           "producer.delivery.timeout.ms"}) {
    const auto property = options.properties.find(name);
    if (property == options.properties.end()) continue;
    std::int64_t timeout_ms = 0;
    if (absl::SimpleAtoi(property->second, &timeout_ms) && timeout_ms > 0 && timeout_ms <= max_timeout_ms)
      continue;
    throw SetupError{fmt::format(
        "the Kafka property '{}' must be from 1 to {} with processing.guarantee=at_least_once, not '{}': a "
        "replaced node could otherwise send stale output. Remove the property",
        name, max_timeout_ms, property->second)};
  }
  return options;
}

class KafkaLog final : public Log, public StallDetector {
 public:
  explicit KafkaLog(KafkaOptions options) : context_(check_message_timeout(std::move(options))) {}
  KafkaLog(const KafkaLog&) = delete;
  KafkaLog& operator=(const KafkaLog&) = delete;
  ~KafkaLog() override { context_.interrupt(); }  // the readers' watch may be waiting for a broker

  [[nodiscard]] std::string description() const override {
    return "Kafka at " + context_.options().bootstrap_servers;
  }

  std::vector<std::string> topic_names() override { return admin_.topic_names(); }

  std::vector<std::optional<TopicInfo>> describe(std::span<const std::string> names) override {
    return admin_.describe(names);
  }

  std::vector<TopicInfo> describe_partitions(std::span<const std::string> names) override {
    return admin_.find_topics(names) | std::views::values | std::ranges::to<std::vector>();
  }

  std::vector<TopicInfo> describe_authorized(std::span<const std::string> names) override {
    return admin_.describe_authorized(names);
  }

  void check_replication(std::span<const std::string> names) override { admin_.check_replication(names); }

  void create(std::span<const TopicSpec> topics) override {
    if (!uses_journal(context_.options())) return admin_.create(topics);
    // Setting the limit at creation needs no ACL AlterConfigs.
    const JournalSettings journal{context_.options().application};
    std::vector<TopicSpec> state_topics;
    std::vector<TopicSpec> other_topics;
    for (const TopicSpec& topic : topics)
      (journal.is_state_topic(topic.name) ? state_topics : other_topics).push_back(topic);
    admin_.create(state_topics, {{record_age_setting, std::to_string(max_state_record_age.count())}});
    admin_.create(other_topics);
  }

  void remove(std::span<const std::string> names) override {
    admin_.remove(names);
    commits_.forget(names);
  }

  std::vector<Offset> starts(std::span<const TopicPartition> partitions) override {
    return admin_.starts(partitions);
  }

  std::vector<Offset> ends(std::span<const TopicPartition> partitions, End end) override {
    return end == End::stable ? commits_.stable_ends(admin_, partitions) : admin_.ends(partitions, end);
  }

  std::vector<Offset> offsets_at(std::span<const TopicPartition> partitions, Timestamp time) override {
    return admin_.offsets_at(partitions, time);
  }

  std::unique_ptr<Reader> open_reader(const TopicPartition& partition, Offset from,
                                      std::function<void()> wake) override {
    return open_kafka_reader(consumers_, watch_, partition, from, std::move(wake));
  }

  std::unique_ptr<Reader> resume_reader(const TopicPartition& partition, LogPosition from,
                                        std::function<void()> wake) override {
    return open_kafka_reader(consumers_, watch_, partition, from.offset, std::move(wake), from.leader_epoch);
  }

  std::vector<LogPosition> get_end_positions(std::span<const TopicPartition> partitions) override {
    return request_end_positions(consumers_.get_shared_client(), partitions);
  }

  [[nodiscard]] bool has_commit_markers() const override { return context_.options().transactions; }

  std::unique_ptr<Writer> open_writer(const std::string& id) override {
    const KafkaOptions& options = context_.options();
    auto writer = open_kafka_writer(context_, admin_, commits_, id);
    if (options.transactions && !has_checked_verification_) {
      check_transaction_verification(read_visible_broker_settings());
      has_checked_verification_ = true;
    }
    if (!uses_journal(options)) return writer;
    const auto enforce_record_age = [this](const std::string& name) {
      admin_.ensure_topic_setting(name, record_age_setting, std::to_string(max_state_record_age.count()));
    };
    const JournalSettings journal{.application = options.application,
                                  .enforce_record_age = enforce_record_age};
    const TopicSpec topic = journal.topic();
    // Writers compare the times of each other's marks, so one clock must give them all.
    admin_.create({&topic, 1}, {{"message.timestamp.type", "LogAppendTime"}});
    return open_journaled_writer(*this, std::move(writer), journal, id);
  }

  void fence(const std::string& id) override { open_writer(id); }

  void trim(std::span<const PartitionOffset> before) override { admin_.trim(before); }

  void publish_offsets(const std::string& group, std::span<const PartitionOffset> offsets) override {
    groups_.publish_offsets(group, offsets);
  }

  ConsumerGroup find_group(const std::string& group) override { return groups_.find_group(group); }

  bool has_members(const std::string& group) override { return groups_.has_members(group); }

  [[nodiscard]] std::optional<std::chrono::milliseconds> get_time_since_throttle() const override {
    return context_.producer_throttle.get_time_since_end();
  }

  void interrupt() override { context_.interrupt(); }

  std::optional<std::string> find_stall() override {
    constexpr std::chrono::seconds connect_timeout{3};
    const auto role = context_.get_watchdog().find_disconnected_client(connect_timeout);
    if (!role || !can_new_client_connect(*role, connect_timeout)) return std::nullopt;
    constexpr std::array role_names{"consumer", "producer", "admin"};
    return fmt::format("a Kafka {} client has no broker connection, although a new client connects to {}",
                       role_names.at(static_cast<std::size_t>(*role)), context_.options().bootstrap_servers);
  }

 private:
  // Some services that implement Kafka's protocol reject the whole request.
  Properties read_visible_broker_settings() try {
    return admin_.describe_any_broker().settings;
  } catch (const SetupError&) {
    return {};
  }

  bool can_new_client_connect(ClientRole role, std::chrono::milliseconds timeout) try {
    const KafkaClient client{context_, role, {}};
    // The first response comes from a bootstrap server, and the second from a broker that the first listed.
    client.connect(timeout);
    client.connect(timeout);
    return !client.get_connections().get_disconnected_duration();
  } catch (const Error&) {
    return false;
  }

  KafkaContext context_;
  std::atomic<bool> has_checked_verification_ = false;
  Consumers consumers_{context_};
  KafkaAdmin admin_{context_};
  KafkaGroups groups_{context_, admin_};
  RecentCommits commits_;
  ReaderWatch watch_{admin_};
};

}  // namespace
}  // namespace detail

const std::vector<std::string>& kafka_property_names() {
  static const std::vector<std::string> names = [] {
    char* table = nullptr;
    std::size_t size = 0;
    std::FILE* stream = open_memstream(&table, &size);
    if (stream == nullptr) throw std::bad_alloc{};
    rd_kafka_conf_properties_show(stream);
    std::fclose(stream);
    const detail::KafkaPtr<char, std::free> owned{table};
    std::vector<std::string> found;
    for (const absl::string_view row : absl::StrSplit(table, '\n')) {
      if (!row.empty() && std::islower(row[0]) != 0) found.emplace_back(row.substr(0, row.find(' ')));
    }
    return found;
  }();
  return names;
}

std::unique_ptr<Log> open_kafka_log(KafkaOptions options) {
  return std::make_unique<detail::KafkaLog>(std::move(options));
}

}  // namespace millrace
