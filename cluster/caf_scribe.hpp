#pragma once

#include <sys/socket.h>

#include <caf/io/abstract_broker.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/doorman_impl.hpp>
#include <caf/io/network/stream_impl.hpp>
#include <caf/io/scribe.hpp>

#include "millrace/cluster/node_socket.hpp"

// Lets a CAF broker use NodeSockets. CAF's own TLS reads the certificates again for each connection, and ends
// the process if it can't.
namespace millrace::detail {

using CafMultiplexer = caf::io::network::default_multiplexer;

/// A socket holds its manager until it leaves CAF's loop. One that is closed in the round in which it was
/// added never enters, and so would stay open for good.
inline void detach_fully(caf::io::network::manager& manager, caf::io::network::event_handler& socket) {
  const caf::intrusive_ptr<caf::io::network::manager> kept{&manager};
  manager.detach(&socket.backend(), false);
  if ((socket.eventbf() & caf::io::network::input_mask) == 0)
    socket.removed_from_loop(caf::io::network::operation::read);
}

class NodeScribe final : public caf::io::scribe {
 public:
  NodeScribe(CafMultiplexer& multiplexer, int descriptor, NodeSocket socket)
      : scribe(caf::io::connection_handle::from_int(descriptor)),
        stream_(multiplexer, descriptor, std::move(socket)) {}

  void configure_read(caf::io::receive_policy::config config) override {
    stream_.configure_read(config);
    add_to_loop();
  }
  void ack_writes(bool enable) override { stream_.ack_writes(enable); }
  std::vector<char>& wr_buf() override { return stream_.wr_buf(); }
  std::vector<char>& rd_buf() override { return stream_.rd_buf(); }
  void flush() override { stream_.flush(this); }
  void add_to_loop() override { stream_.activate(this); }
  void remove_from_loop() override { stream_.passivate(); }
  [[nodiscard]] std::string addr() const override { return {}; }
  [[nodiscard]] std::uint16_t port() const override { return 0; }

  // CAF would keep the socket, and its thread, until a frozen peer had taken all that was written.
  void graceful_shutdown() override {
    ::shutdown(stream_.fd(), SHUT_RDWR);
    detach_fully(*this, stream_);
  }

 private:
  struct Transport {
    using State = caf::io::network::rw_state;

    explicit Transport(NodeSocket given) : socket(std::move(given)) {}

    static State report(std::optional<std::size_t> moved, std::size_t& result) {
      result = moved.value_or(0);
      return moved ? State::success : State::failure;
    }
    State read_some(std::size_t& result, int /*descriptor*/, void* into, std::size_t size) {
      return report(socket.read({static_cast<char*>(into), size}), result);
    }
    State write_some(std::size_t& result, int /*descriptor*/, const void* from, std::size_t size) {
      return report(socket.write({static_cast<const char*>(from), size}), result);
    }
    [[nodiscard]] bool must_read_more(int /*descriptor*/, std::size_t /*wanted*/) const {
      return socket.has_unread();
    }

    NodeSocket socket;
  };

  caf::io::network::stream_impl<Transport> stream_;
};

class NodeDoorman final : public caf::io::network::doorman_impl {
 public:
  NodeDoorman(CafMultiplexer& multiplexer, int descriptor, TlsContext tls)
      : doorman_impl(multiplexer, descriptor), tls_(std::move(tls)) {}

  bool new_connection() override {
    const int descriptor = acceptor_.accepted_socket();
    const auto scribe = caf::make_counted<NodeScribe>(
        acceptor_.backend(), descriptor, NodeSocket{descriptor, tls_, NodeSocket::Side::listener});
    if (detached()) return false;
    parent()->add_scribe(scribe);
    return doorman::new_connection(
        &acceptor_.backend(), scribe->hdl());  // NOLINT(bugprone-parent-virtual-call): it is another overload
  }

  void graceful_shutdown() override {
    acceptor_.graceful_shutdown();
    detach_fully(*this, acceptor_);
  }

 private:
  TlsContext tls_;
};

}  // namespace millrace::detail
