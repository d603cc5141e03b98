#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>

namespace millrace::detail {

/// Tracks one librdkafka handle's connections through an interceptor. The handle counts as connected while it
/// has a connection to a broker from the cluster's metadata, as opposed to a bootstrap address. Safe to call
/// from any thread.
class ConnectionTracker {
 public:
  using Clock = std::chrono::steady_clock;

  /// The tracker must outlive the handle that is created from `conf`.
  void install_interceptor(rd_kafka_conf_t* conf);

  [[nodiscard]] bool has_attempted_connection() const;
  /// Whether any connection has completed its handshake and login.
  [[nodiscard]] bool has_logged_in() const;

  /// Empty while the handle is connected.
  [[nodiscard]] std::optional<Clock::duration> get_disconnected_duration() const;

  /// Returns true once for each closed connection that librdkafka has not replaced in time. A handle loses
  /// brokers only through a Metadata response, which needs a connection, so a long outage yields one request.
  bool take_rebootstrap_request();

 private:
  void on_state_change(std::int32_t broker_id, std::string_view state);

  mutable std::mutex mutex_;
  /// The broker id of each open connection, or -1 for a bootstrap or coordinator connection. The key is the
  /// connection's thread, because a removed broker still reports states after its id has been added again.
  std::map<std::thread::id, std::int32_t> open_connections_;
  bool has_attempted_connection_ = false;
  bool has_logged_in_ = false;
  std::optional<Clock::time_point> disconnected_since_ = Clock::now();
  std::optional<Clock::time_point> first_unhandled_close_;
  Clock::time_point last_close_;
};

}  // namespace millrace::detail
