// The Network over CafLinks: it calls other nodes, and calls again when a connection ends.
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "millrace/cluster/caf_links.hpp"
#include "millrace/cluster/network.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto connect_patience = 500ms;
constexpr int connect_attempts = 3;

class CafNetwork final : public Network {
 public:
  CafNetwork(const NetworkSettings& settings, Diagnostics diagnostics, const std::string& application_id)
      : diagnostics_(std::move(diagnostics)) {
    const Endpoint listen = Endpoint::parse(settings.listen);
    advertised_ = settings.advertise.empty() ? listen : Endpoint::parse(settings.advertise);
    if (settings.tls_dir.empty() && !listen.is_loopback()) {
      throw SetupError{
          fmt::format("listening on {} needs certificates, since it is not loopback. Make them with "
                      "--make-certificates DIR, "
                      "and give every node --tls-dir DIR",
                      listen.host)};
    }
    if (advertised_.is_wildcard())
      throw SetupError{"other nodes can't connect to " + advertised_.host +
                       ": name this one with --advertise"};
    if (!settings.tls_dir.empty())
      tls_ = CertificateFiles{settings.tls_dir}.load(application_id,
                                                     std::bind_front(&CafNetwork::say_once, this));
    links_.emplace(tls_, CafLinks::Events{.received = std::bind_front(&CafNetwork::on_received, this),
                                          .closed = std::bind_front(&CafNetwork::on_closed, this),
                                          .refused = std::bind_front(&CafNetwork::say_once, this)});
    const auto port = links_->listen(listen);
    if (!port) {
      throw SetupError{fmt::format(
          "can't listen on {}: the port is in use, or the address is not this machine's", listen.text())};
    }
    if (advertised_.port == 0) advertised_.port = *port;
  }

  CafNetwork(const CafNetwork&) = delete;
  CafNetwork& operator=(const CafNetwork&) = delete;

  ~CafNetwork() override {
    std::map<std::string, Peer> peers;
    const std::scoped_lock lock{mutex_};
    closing_ = true;
    peers.swap(peers_);
  }

  [[nodiscard]] std::string address() const override { return advertised_.text(); }
  [[nodiscard]] bool is_loopback() const override { return advertised_.is_loopback(); }

  void subscribe(Events events) override {
    const std::scoped_lock lock{mutex_};
    events_ = std::move(events);
  }

  void send(const std::string& address, std::string bytes) override {
    if (bytes.size() > largest_node_message)
      return say_once(
          fmt::format("a message was dropped: it is over the limit of {} MiB", largest_node_message >> 20));
    const std::scoped_lock lock{mutex_};
    if (!peers_.contains(address)) forget_dead_peers();
    Peer& peer = peers_[address];
    if (peer.is_connected) return links_->send(address, std::move(bytes));
    peer.waiting_bytes += bytes.size();
    if (peer.waiting_bytes <= largest_node_queue) peer.waiting.push_back(std::move(bytes));
    start_dialling(address, peer);
  }

 private:
  struct Peer {
    /// For the call that is being made. They are lost if it fails.
    std::vector<std::string> waiting;
    std::size_t waiting_bytes = 0;
    bool is_connected = false;
    bool was_connected = false;
    bool dialling = false;
    /// A thread for each, so that one unreachable peer delays no other.
    std::future<void> dial;
  };

  void say_once(const std::string& line) {
    const std::scoped_lock lock{mutex_};
    if (diagnostics_ && said_.insert(line).second) diagnostics_(Severity::warning, line);
  }

  void on_received(std::string bytes) {
    const std::scoped_lock lock{mutex_};
    if (events_.received) events_.received(std::move(bytes));
  }

  void on_closed(const std::string& address) {
    const std::scoped_lock lock{mutex_};
    if (closing_) return;
    Peer& peer = peers_.at(address);
    peer.is_connected = false;
    start_dialling(address, peer);
  }

  void forget_dead_peers() {
    std::erase_if(peers_,
                  [](const auto& each) { return !each.second.dialling && !each.second.was_connected; });
  }

  void start_dialling(const std::string& address, Peer& peer) {
    if (std::exchange(peer.dialling, true)) return;
    peer.dial = std::async(std::launch::async, [this, address] { finish_dialling(address, dial(address)); });
  }

  [[nodiscard]] Dialled dial(const std::string& address) const try {
    const Endpoint endpoint = Endpoint::parse(address);
    // A dying process may still accept a connection after it has closed its others.
    for (int attempt = 1;; ++attempt) {
      Dialled outcome = dial_node(endpoint, tls_, connect_patience);
      if (outcome.socket || !outcome.accepted || attempt == connect_attempts || closing_) return outcome;
      std::this_thread::sleep_for(attempt * 25ms);
    }
  } catch (const SetupError&) {
    return {};
  }

  void finish_dialling(const std::string& address, Dialled outcome) {
    if (outcome.rejection) say_once(describe_rejected_node(*outcome.rejection));
    const std::scoped_lock lock{mutex_};
    if (closing_ && outcome.socket) ::close(outcome.socket->descriptor());
    if (closing_) return;
    Peer& peer = peers_.at(address);
    peer.dialling = false;
    peer.waiting_bytes = 0;
    std::vector<std::string> waiting = std::exchange(peer.waiting, {});
    if (outcome.refused) events_.refused(address, std::exchange(peer.was_connected, false));
    if (!outcome.socket) return;
    peer.is_connected = peer.was_connected = true;
    links_->adopt(address, std::move(*outcome.socket));
    for (std::string& bytes : waiting) links_->send(address, std::move(bytes));
  }

  Diagnostics diagnostics_;
  TlsContext tls_;
  Endpoint advertised_;
  std::mutex mutex_;
  Events events_;
  std::set<std::string> said_;
  std::atomic<bool> closing_ = false;
  std::map<std::string, Peer> peers_;
  /// Last, since its thread uses the rest.
  std::optional<CafLinks> links_;
};

}  // namespace

std::unique_ptr<Network> open_network(const NetworkSettings& settings, Diagnostics diagnostics,
                                      const std::string& application_id) {
  return std::make_unique<CafNetwork>(settings, std::move(diagnostics), application_id);
}

}  // namespace millrace::detail
