#include "millrace/runtime/log/kafka/client_watchdog.hpp"

#include "millrace/runtime/log/kafka/client.hpp"

namespace millrace::detail {

ClientWatchdog::Registration ClientWatchdog::register_client(KafkaClient& client) {
  const auto unregister = [this](KafkaClient* registered) {
    const std::scoped_lock lock{mutex_};
    clients_.erase(registered);
  };
  const std::scoped_lock lock{mutex_};
  clients_.insert(&client);
  return {&client, unregister};
}

std::optional<ClientRole> ClientWatchdog::find_disconnected_client(std::chrono::milliseconds min_duration) {
  const std::scoped_lock lock{mutex_};
  for (const KafkaClient* client : clients_) {
    if (client->get_connections().get_disconnected_duration() >= min_duration) return client->get_role();
  }
  return std::nullopt;
}

void ClientWatchdog::schedule_check() {
  timer_.after(std::chrono::milliseconds{500}, [this] {
    schedule_check();
    const std::scoped_lock lock{mutex_};
    for (KafkaClient* client : clients_) client->rebootstrap_if_needed();
  });
}

}  // namespace millrace::detail
