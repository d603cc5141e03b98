#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "millrace/app/http/message.hpp"

namespace millrace::detail::http {

struct Limits {
  /// Beyond them, a request gets status 413, 431 or 503.
  std::size_t body_bytes = 1 << 20;
  std::size_t header_bytes = 16 << 10;
  std::size_t connections = 512;
  /// For the bodies of all connections together: those that are arriving, and large answers that are leaving.
  std::size_t buffered_bytes = 256 << 20;
  /// For a request to arrive whole, counting from the last answer, and for an answer to be taken.
  /// After it, a request that has begun gets status 408.
  std::chrono::seconds client_timeout{30};
  /// For the handler to respond. After it, the client gets status 504.
  std::chrono::seconds answer_timeout{60};
};

/// Who may make requests to a server that has no token.
enum class Access : std::uint8_t {
  /// This process's user and root, on loopback.
  process_user,
  /// Every user of this machine, on loopback. Only for a server whose responses contain no data.
  local_users,
  /// Every client, on any address.
  anyone,
};

struct Options {
  /// HOST:PORT. Port 0 takes any that is free.
  std::string listen;
  /// If set, requests must bear it. Beyond loopback it must be set.
  std::string token{};
  /// PEM files, for TLS.
  std::string certificate_file{};
  std::string key_file{};
  /// Without a token, the names beside "localhost" and numeric addresses that a Host header may have.
  std::vector<std::string> allowed_hosts{};
  Limits limits{};
  /// The paths that anyone may ask for, since they tell and change nothing.
  std::function<bool(std::string_view path)> is_public{};
  Access access = Access::process_user;
  /// A path that also accepts `metrics_token`. If neither token is set, every local user may request it.
  std::string metrics_path{};
  std::string metrics_token{};
};

/// Serves HTTP/1.1 on one thread of its own, which sleeps while there is no connection. The handler runs
/// there, so it must not block; if it throws, the client gets status 500. It sees only the requests that
/// `check_request_access` in gate.hpp accepts.
class Server {
 public:
  using Handler = std::function<void(Request, Respond)>;

  /// Throws SetupError if it can't listen, or would be open to the network without a token.
  Server(Options options, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Sends the answers that were given, as far as the sockets take them, and closes all connections.
  ~Server();

  /// With the port that it took, and for a wildcard address this machine's name.
  [[nodiscard]] const std::string& url() const;

 private:
  class Core;
  class Connection;

  std::shared_ptr<Core> core_;
};

}  // namespace millrace::detail::http
