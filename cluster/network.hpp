#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "millrace/cluster/network_settings.hpp"
#include "millrace/proto/diagnostics.hpp"

namespace millrace::detail {

inline constexpr std::size_t largest_node_message = std::size_t{64} << 20;
/// For all that waits to go to one node, which holds the largest answer to a query. Likewise for the
/// unfinished messages from all nodes together.
inline constexpr std::size_t largest_node_queue = std::size_t{320} << 20;
inline constexpr std::size_t most_node_connections = 512;

/// Carries bytes between nodes. It only speeds the cluster up and routes queries: nothing that is committed
/// depends on it. Safe to call from any thread, and no call blocks.
class Network {
 public:
  /// Called from any thread, until the network is destroyed.
  struct Events {
    std::function<void(std::string bytes)> received;
    /// Nothing listens at the address. `was_connected` tells whether something did since the last refusal.
    std::function<void(std::string address, bool was_connected)> refused;
  };

  virtual ~Network() = default;

  /// Where others reach this node, as HOST:PORT.
  [[nodiscard]] virtual std::string address() const = 0;
  [[nodiscard]] virtual bool is_loopback() const = 0;

  /// Call it once, before `send`. What arrived earlier is lost.
  virtual void subscribe(Events events) = 0;

  /// Connects if need be, and again if the connection breaks. Messages may be lost, and those past
  /// the limits above are.
  virtual void send(const std::string& address, std::string bytes) = 0;
};

/// Listens through CAF's I/O module, with TLS if there are certificates. Throws SetupError if it can't, or if
/// the address is not loopback and there are none. Each limit is logged when it is first passed.
///
/// With TLS, `CertificateFiles::load` defines which peers are nodes of `application_id`. Without it,
/// `check_peer_user` does.
std::unique_ptr<Network> open_network(const NetworkSettings& settings, Diagnostics diagnostics = {},
                                      const std::string& application_id = {});

}  // namespace millrace::detail
