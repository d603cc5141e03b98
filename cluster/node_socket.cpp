#include "millrace/cluster/node_socket.hpp"

#include <absl/cleanup/cleanup.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <utility>

namespace millrace::detail {
namespace {

// OpenSSL writes without MSG_NOSIGNAL, even inside a read, and takes any error left on the thread for its
// own.
void prepare_thread_for_tls() {
  ERR_clear_error();
  if (thread_local bool is_blocked = false; std::exchange(is_blocked, true)) return;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

bool exchange_greetings(NodeSocket& socket) {
  if (socket.write(callers_greeting) != callers_greeting.size()) return false;
  std::string reply(listeners_greeting.size(), '\0');
  for (std::span<char> rest{reply}; !rest.empty();) {
    const std::size_t size = socket.read(rest).value_or(0);
    if (size == 0) return false;
    rest = rest.subspan(size);
  }
  return reply == listeners_greeting;
}

}  // namespace

NodeSocket::NodeSocket(int descriptor, const TlsContext& tls, Side side)
    : descriptor_(descriptor),
      is_secure_(tls != nullptr),
      session_(tls ? SSL_new(tls.get()) : nullptr, SSL_free) {
  if (!session_) return;
  SSL_set_fd(session_.get(), descriptor);
  side == Side::caller ? SSL_set_connect_state(session_.get()) : SSL_set_accept_state(session_.get());
}

std::optional<std::size_t> NodeSocket::read(std::span<char> into) {
  if (!is_secure_) return outcome_of(recv(descriptor_, into.data(), into.size(), 0));
  if (!session_) return std::nullopt;
  prepare_thread_for_tls();
  return outcome_of(SSL_read(session_.get(), into.data(), static_cast<int>(into.size())));
}

std::optional<std::size_t> NodeSocket::write(std::string_view bytes) {
  if (bytes.empty()) return 0;
  if (!is_secure_) return outcome_of(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
  if (!session_) return std::nullopt;
  prepare_thread_for_tls();
  return outcome_of(SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size())));
}

bool NodeSocket::has_unread() const { return session_ && SSL_pending(session_.get()) > 0; }

std::optional<std::size_t> NodeSocket::outcome_of(long result) const {
  if (result > 0) return static_cast<std::size_t>(result);
  bool must_wait = result < 0 && (errno == EAGAIN || errno == EINTR);
  if (session_) {
    const int error = SSL_get_error(session_.get(), static_cast<int>(result));
    must_wait = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }
  return must_wait ? std::optional<std::size_t>{0} : std::nullopt;
}

std::string describe_rejected_node(const PeerRejection& rejection) {
  return "a connection between nodes was rejected: " + rejection.reason +
         ". Run all nodes as one user, or give each --tls-dir";
}

Dialled dial_node(const Endpoint& endpoint, const TlsContext& tls, std::chrono::milliseconds patience) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found) != 0)
    return {};
  const absl::Cleanup free_found = [&] { freeaddrinfo(found); };

  bool all_refused = true;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    const int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return {};
    absl::Cleanup close_socket = [&] { ::close(descriptor); };
    const timeval timeout{patience.count() / 1000, patience.count() % 1000 * 1000};
    for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
      setsockopt(descriptor, SOL_SOCKET, option, &timeout, sizeof timeout);
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) != 0) {
      all_refused = all_refused && errno == ECONNREFUSED;
      continue;
    }
    NodeSocket connected{descriptor, tls, NodeSocket::Side::caller};
    if (!exchange_greetings(connected)) return {.accepted = true};
    // The listener's end has an owner only once it is accepted, which the greeting proves.
    if (auto rejection = tls ? std::nullopt : check_peer_user(descriptor))
      return {.accepted = true, .rejection = std::move(rejection)};
    std::move(close_socket).Cancel();
    return {.socket = std::move(connected), .accepted = true};
  }
  return {.refused = all_refused};
}

}  // namespace millrace::detail
