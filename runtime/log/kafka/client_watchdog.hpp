#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "millrace/runtime/log/kafka/client_role.hpp"
#include "millrace/runtime/log/kafka/timer.hpp"

namespace millrace::detail {

class KafkaClient;

/// Restores the bootstrap servers of clients that have lost their brokers.
///
/// A broker that was paused for longer than its session is fenced, and briefly omits itself from Metadata
/// responses. librdkafka removes each broker that a response omits, and does not bootstrap again when none
/// remains: https://github.com/confluentinc/librdkafka/issues/5301. Safe to call from any thread.
class ClientWatchdog {
 public:
  using Registration = std::unique_ptr<KafkaClient, std::function<void(KafkaClient*)>>;

  ClientWatchdog() { schedule_check(); }

  /// The watchdog uses `client` until the result is destroyed.
  [[nodiscard]] Registration register_client(KafkaClient& client);

  /// Returns the role of a client that has been disconnected for at least `min_duration`.
  std::optional<ClientRole> find_disconnected_client(std::chrono::milliseconds min_duration);

 private:
  void schedule_check();

  std::mutex mutex_;
  std::set<KafkaClient*> clients_;
  JobTimer timer_;
};

}  // namespace millrace::detail
