#pragma once

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <string>
#include <string_view>

namespace rig {

/// A plain connection to a port on loopback.
class Client {
 public:
  explicit Client(const std::string& host_and_port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(std::stoi(host_and_port.substr(host_and_port.rfind(':') + 1)));
    BOOST_REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(socket_); }

  void send(std::string_view bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// Until the text has come, or the server closes.
  [[nodiscard]] std::string read(std::string_view until = {}) const {
    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t size = 1; size > 0 && (until.empty() || !text.contains(until));) {
      size = recv(socket_, block.data(), block.size(), 0);
      text.append(block.data(), std::max<ssize_t>(size, 0));
    }
    return text;
  }

 private:
  int socket_;
};

inline int status_of(const std::string& answer) {
  return std::stoi(answer.substr(std::string_view{"HTTP/1.1 "}.size()));
}

}  // namespace rig
