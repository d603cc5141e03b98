#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "millrace/cluster/node_socket.hpp"

namespace millrace::detail {

/// A node's connections, in a CAF broker with a thread of its own. Messages go from the caller to the
/// listener, each behind its size in four big-endian bytes; an empty one is a heartbeat, which both send.
///
/// CAF's own protocol is never spoken. It allocates whatever size a frame claims, queues without bound, and
/// lets any connection fill the configuration server or stop an actor.
class CafLinks {
 public:
  /// Called on the broker's thread.
  struct Events {
    std::function<void(std::string bytes)> received;
    /// For a connection that was given to `adopt`.
    std::function<void(const std::string& address)> closed;
    /// A limit was passed, or a peer was rejected. There are only a few such lines.
    std::function<void(const std::string& line)> refused;
  };

  CafLinks(TlsContext tls, Events events);
  CafLinks(const CafLinks&) = delete;
  CafLinks& operator=(const CafLinks&) = delete;
  /// Gives what is unsent a moment to leave.
  ~CafLinks();

  /// Returns the port, or nothing if it can't be had.
  std::optional<std::uint16_t> listen(const Endpoint& endpoint);
  /// Takes over the connection, and its descriptor.
  void adopt(const std::string& address, NodeSocket socket);
  /// Without a connection to the address, the message is lost.
  void send(const std::string& address, std::string bytes);

 private:
  struct System;

  std::unique_ptr<System> system_;
};

}  // namespace millrace::detail
