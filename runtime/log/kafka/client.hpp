#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

#include "millrace/runtime/log/kafka/client_role.hpp"
#include "millrace/runtime/log/kafka/client_watchdog.hpp"
#include "millrace/runtime/log/kafka/connection_tracker.hpp"
#include "millrace/runtime/log/kafka/throttle_tracker.hpp"
#include "millrace/runtime/log/kafka_log.hpp"

namespace millrace::detail {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};

template <class T, auto destroy>
using KafkaPtr = std::unique_ptr<T, Destroy<destroy>>;

using KafkaError = KafkaPtr<rd_kafka_error_t, rd_kafka_error_destroy>;
using KafkaQueue = KafkaPtr<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using KafkaTopic = KafkaPtr<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using PartitionList = KafkaPtr<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Properties = std::map<std::string, std::string>;
using SteadyClock = std::chrono::steady_clock;

/// Never negative, since librdkafka takes -1 for no limit.
int milliseconds_until(SteadyClock::time_point deadline);

/// What the clients of one log share. Safe to call from any thread.
class KafkaContext {
 public:
  /// Throws SetupError for a property that would break exactly once.
  explicit KafkaContext(KafkaOptions options);

  [[nodiscard]] const KafkaOptions& options() const { return options_; }

  /// The user's properties that begin with `prefix`, without it. For "", those that have no prefix.
  [[nodiscard]] Properties properties_after(std::string_view prefix) const;

  /// Passes a line of librdkafka's log on, unless one of its kind was passed on lately.
  void log(int level, const char* facility, const char* text);

  ClientWatchdog& get_watchdog() { return watchdog_; }

  void interrupt() { interruption_.request_stop(); }
  [[nodiscard]] std::stop_token interruption() const { return interruption_.get_token(); }

  ThrottleTracker producer_throttle;

 private:
  KafkaOptions options_;
  std::stop_source interruption_;
  std::mutex mutex_;
  std::map<std::string, SteadyClock::time_point> quiet_until_;
  ClientWatchdog watchdog_;
};

/// What an error's code does not say.
struct FailureNotes {
  /// In place of the code's own text.
  const char* detail = nullptr;
  /// The ACL on a topic that the action takes, if not the usual one for the kind of client.
  std::string_view right{};
};

/// A librdkafka handle whose events are served in the background. Making one does not wait for the network.
class KafkaClient {
 public:
  /// The user's properties override `tuning`. `prepare` may add to the configuration.
  KafkaClient(KafkaContext& context, ClientRole role, const Properties& tuning,
              const std::function<void(rd_kafka_conf_t*)>& prepare = {});

  [[nodiscard]] rd_kafka_t* get() const { return handle_.get(); }
  [[nodiscard]] ClientRole get_role() const { return role_; }
  [[nodiscard]] const ConnectionTracker& get_connections() const { return connections_; }
  [[nodiscard]] std::int64_t number_property(const char* name) const;
  [[nodiscard]] KafkaTopic topic(const std::string& name) const;

  /// Throws LogError if the log was interrupted.
  void check_interruption(std::string_view action) const;

  /// Throws if a message could not be delivered.
  void check_deliveries() const;

  /// Returns once a broker has answered.
  void connect(std::chrono::milliseconds patience) const;

  /// Adds the bootstrap servers again if the client may have lost all its brokers.
  void rebootstrap_if_needed();

  /// Throws, saying that it can't do `action`, with the latest connection error if that may be the cause:
  /// SetupError only if no broker's death or lag can have caused it, else FencedError or LogError.
  [[noreturn]] void fail(std::string_view action, rd_kafka_resp_err_t code, FailureNotes notes = {}) const;

 private:
  /// For values of up to 31 characters. Empty if librdkafka has no such property.
  [[nodiscard]] std::string get_property(const char* name) const;
  static void on_event(rd_kafka_t* handle, rd_kafka_event_t* event, void* client);
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);

  KafkaContext& context_;
  ClientRole role_;
  mutable std::mutex mutex_;
  std::string last_error_;
  rd_kafka_resp_err_t delivery_code_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string undelivered_topic_;
  std::atomic<rd_kafka_resp_err_t> last_code_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  /// Of the last failed request to the OAuth token endpoint, or 0.
  std::atomic<int> token_http_status_ = 0;
  ConnectionTracker connections_;
  KafkaPtr<rd_kafka_t, rd_kafka_destroy> handle_;  // its threads use the members above
  ClientWatchdog::Registration registration_;
};

}  // namespace millrace::detail
