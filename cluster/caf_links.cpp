// With caf_scribe.hpp, the one place where the cluster meets CAF's I/O module.
#include "millrace/cluster/caf_links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/io/broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/send.hpp>
#include <deque>
#include <map>
#include <utility>

#include "millrace/actors/scheduler.hpp"
#include "millrace/cluster/caf_scribe.hpp"
#include "millrace/cluster/network.hpp"
#include "millrace/cluster/peer_user.hpp"
#include "millrace/proto/bytes.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
using Handle = caf::io::connection_handle;

constexpr auto heartbeat_interval = 2s;
// Beats are counted, and not time, so that a node which wakes from a pause blames no one for it.
constexpr int most_silent_beats = 3;
constexpr auto closing_patience = 200ms;
constexpr std::size_t piece_bytes = 64 << 10;
constexpr std::size_t size_bytes = sizeof(std::uint32_t);

class Switchboard {
 public:
  Switchboard(caf::io::broker& broker, CafLinks::Events events, bool uses_tls)
      : broker_(broker), events_(std::move(events)), uses_tls_(uses_tls) {}

  void accept(Handle handle) {
    // NodeScribe uses the descriptor as the handle's id.
    if (const auto rejection = uses_tls_ ? std::nullopt : check_peer_user(static_cast<int>(handle.id()))) {
      if (!rejection->is_closed) events_.refused(describe_rejected_node(*rejection));
      broker_.close(handle);
      return;
    }
    if (links_.size() - called_.size() < most_node_connections) return open(handle, {});
    events_.refused(
        fmt::format("a connection to this node was closed: the limit is {} at once", most_node_connections));
    broker_.close(handle);
  }

  void adopt(const std::string& address, const caf::io::scribe_ptr& scribe) {
    broker_.add_scribe(scribe);
    called_[address] = scribe->hdl();
    open(scribe->hdl(), {.address = address, .is_greeted = true});
  }

  void send(const std::string& address, std::string bytes) {
    const auto handle = called_.find(address);
    if (handle == called_.end()) return;
    Link& link = links_.at(handle->second);
    if (link.queued_bytes + bytes.size() > largest_node_queue) {
      return events_.refused(fmt::format("a message was dropped: the limit of {} MiB is waiting for its node",
                                         largest_node_queue >> 20));
    }
    link.queued_bytes += bytes.size();
    link.queue.push_back(std::move(bytes));
    write(handle->second, link);
  }

  void on_written(Handle handle, std::size_t remaining) {
    const auto found = links_.find(handle);
    if (found == links_.end()) return;
    found->second.buffered_bytes = remaining;
    write(handle, found->second);
  }

  void on_read(Handle handle, std::string_view bytes) {
    Link& link = links_.at(handle);
    unfinished_bytes_ += bytes.size();
    link.unread += bytes;
    if (!take_greeting(handle, link) || !take_messages(link)) return close(handle);
    if (unfinished_bytes_ <= largest_node_queue) return;
    events_.refused(
        fmt::format("a connection to this node was closed: unfinished messages are over the limit of {} MiB",
                    largest_node_queue >> 20));
    close(handle);
  }

  void beat() {
    for (auto next = links_.begin(); next != links_.end();) {
      auto& [handle, link] = *next++;
      if (++link.silent_beats > most_silent_beats) {
        close(handle);
      } else if (link.is_greeted && link.queue.empty()) {
        link.queue.emplace_back();
        write(handle, link);
      }
    }
  }

  void close(Handle handle) {
    broker_.close(handle);
    const auto closed = links_.extract(handle);
    if (!closed) return;
    unfinished_bytes_ -= closed.mapped().unread.size();
    if (called_.erase(closed.mapped().address) > 0) events_.closed(closed.mapped().address);
  }

  [[nodiscard]] bool has_sent_all() const {
    return std::ranges::all_of(links_, [](const auto& each) { return each.second.buffered_bytes == 0; });
  }

 private:
  struct Link {
    /// Empty if the other end called.
    std::string address{};
    bool is_greeted = false;
    int silent_beats = 0;
    std::string unread{};
    std::deque<std::string> queue{};
    std::size_t queued_bytes = 0;
    std::size_t taken_of_first = 0;
    /// In CAF's buffers, which never shrink, and so get only a little at a time.
    std::size_t buffered_bytes = 0;
  };

  void open(Handle handle, Link link) {
    links_[handle] = std::move(link);
    broker_.ack_writes(handle, true);
    broker_.configure_read(handle, caf::io::receive_policy::at_most(piece_bytes));
  }

  void buffer(Handle handle, Link& link, std::string_view bytes) {
    broker_.write(handle, bytes.size(), bytes.data());
    link.buffered_bytes += bytes.size();
  }

  void write(Handle handle, Link& link) {
    while (!link.queue.empty() && link.buffered_bytes < piece_bytes) {
      const std::string_view message = link.queue.front();
      if (link.taken_of_first == 0) {
        std::string size;
        append_big_endian(size, static_cast<std::uint32_t>(message.size()));
        buffer(handle, link, size);
      }
      const std::string_view piece = message.substr(link.taken_of_first, piece_bytes);
      buffer(handle, link, piece);
      link.taken_of_first += piece.size();
      if (link.taken_of_first < message.size()) continue;
      link.queued_bytes -= std::exchange(link.taken_of_first, 0);
      link.queue.pop_front();
    }
    broker_.flush(handle);
  }

  void discard(Link& link, std::size_t bytes) {
    if (bytes == 0) return;
    unfinished_bytes_ -= bytes;
    link.unread.substr(bytes).swap(link.unread);
  }

  /// False if the other end is no node.
  bool take_greeting(Handle handle, Link& link) {
    if (link.is_greeted || link.unread.size() < callers_greeting.size()) return true;
    if (!link.unread.starts_with(callers_greeting)) return false;
    discard(link, callers_greeting.size());
    link.is_greeted = true;
    buffer(handle, link, listeners_greeting);
    broker_.flush(handle);
    return true;
  }

  /// False if one is too large. Memory follows the bytes that come, and not the size that is claimed.
  bool take_messages(Link& link) {
    if (!link.is_greeted) return true;
    link.silent_beats = 0;
    std::string_view rest = link.unread;
    while (rest.size() >= size_bytes) {
      const std::size_t size = ByteReader{rest}.big_endian<std::uint32_t>();
      if (size > largest_node_message) {
        events_.refused(
            fmt::format("a connection to this node was closed: its message is over the limit of {} MiB",
                        largest_node_message >> 20));
        return false;
      }
      if (rest.size() < size_bytes + size) break;
      if (size > 0) events_.received(std::string{rest.substr(size_bytes, size)});
      rest.remove_prefix(size_bytes + size);
    }
    discard(link, link.unread.size() - rest.size());
    return true;
  }

  caf::io::broker& broker_;
  CafLinks::Events events_;
  bool uses_tls_;
  std::map<Handle, Link> links_;
  std::map<std::string, Handle> called_;
  std::size_t unfinished_bytes_ = 0;
};

// CAF's own calls name the broker as the sender, so a message left in its mailbox would keep it for ever.
template <class... Parts>
void remind(caf::io::broker* self, std::chrono::milliseconds delay, const Parts&... parts) {
  self->clock().schedule_message(self->clock().now() + delay, self->ctrl(),
                                 caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, parts...));
}

caf::behavior switchboard(caf::io::broker* self, const CafLinks::Events& events, bool uses_tls) {
  const auto board = std::make_shared<Switchboard>(*self, events, uses_tls);
  remind(self, heartbeat_interval, caf::tick_atom::value);
  return {[self](caf::io::doorman_ptr& doorman) { self->add_doorman(std::move(doorman)); },
          [board](const std::string& address, const caf::io::scribe_ptr& scribe) {
            board->adopt(address, scribe);
          },
          [board](const std::string& address, std::string& bytes) { board->send(address, std::move(bytes)); },
          [board](const caf::io::new_connection_msg& event) { board->accept(event.handle); },
          [board](const caf::io::new_data_msg& event) {
            board->on_read(event.handle, {event.buf.data(), event.buf.size()});
          },
          [board](const caf::io::data_transferred_msg& event) {
            board->on_written(event.handle, event.remaining);
          },
          [board](const caf::io::connection_closed_msg& event) { board->close(event.handle); },
          [self, board](caf::tick_atom tick) {
            board->beat();
            remind(self, heartbeat_interval, tick);
          },
          [self, board](caf::close_atom close, int pauses) {
            if (pauses == 0 || board->has_sent_all()) return self->quit();
            remind(self, 1ms, close, pauses - 1);
          }};
}

}  // namespace

struct CafLinks::System {
  CafMultiplexer& multiplexer() { return static_cast<CafMultiplexer&>(caf->middleman().backend()); }

  TlsContext tls;
  caf::actor_system_config config;
  std::optional<caf::actor_system> caf;
  caf::actor broker;
};

CafLinks::CafLinks(TlsContext tls, Events events) : system_(std::make_unique<System>()) {
  system_->tls = std::move(tls);
  caf::actor_system_config& config = system_->config;
  config.load<caf::io::middleman>();
  config.set("scheduler.policy", caf::atom("sharing"));
  config.set("scheduler.max-threads", 1);
  // These would start threads for CAF's own protocol.
  config.set("middleman.workers", 0);
  config.set("middleman.attach-utility-actors", true);
  system_->broker = system_->caf.emplace(config).middleman().spawn_broker(switchboard, std::move(events),
                                                                          system_->tls != nullptr);
  detach_thread_from_caf();
}

CafLinks::~CafLinks() {
  caf::anon_send(system_->broker, caf::close_atom::value, static_cast<int>(closing_patience / 1ms));
}

std::optional<std::uint16_t> CafLinks::listen(const Endpoint& endpoint) {
  const auto descriptor =
      caf::io::network::new_tcp_acceptor_impl(endpoint.port, endpoint.get_bind_host().c_str(), true);
  if (!descriptor) return std::nullopt;
  caf::io::doorman_ptr doorman =
      caf::make_counted<NodeDoorman>(system_->multiplexer(), *descriptor, system_->tls);
  const std::uint16_t port = doorman->port();
  caf::anon_send(system_->broker, std::move(doorman));
  return port;
}

void CafLinks::adopt(const std::string& address, NodeSocket socket) {
  const int descriptor = socket.descriptor();
  caf::anon_send(system_->broker, address,
                 caf::io::scribe_ptr{
                     caf::make_counted<NodeScribe>(system_->multiplexer(), descriptor, std::move(socket))});
}

void CafLinks::send(const std::string& address, std::string bytes) {
  caf::anon_send(system_->broker, address, std::move(bytes));
}

}  // namespace millrace::detail
