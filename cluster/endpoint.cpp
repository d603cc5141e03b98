#include "millrace/cluster/endpoint.hpp"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <sys/socket.h>

#include <cerrno>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/files.hpp"

namespace millrace::detail {

Endpoint Endpoint::parse(const std::string& text) {
  if (in6_addr address{}; inet_pton(AF_INET6, text.c_str(), &address) == 1 && !text.contains('\0'))
    return {text};
  const std::size_t colon = text.ends_with(']') ? std::string::npos : text.rfind(':');
  std::string host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  std::uint32_t port = 0;
  const bool port_is_sound =
      colon == std::string::npos || (absl::SimpleAtoi(text.substr(colon + 1), &port) && port <= UINT16_MAX);
  if (host.empty() || !port_is_sound || (!bracketed && host.contains(':')))
    throw SetupError{"'" + text + "' is not an address such as 127.0.0.1:7000 or [::1]:7000"};
  return {host, static_cast<std::uint16_t>(port)};
}

std::string Endpoint::text() const {
  return (host.contains(':') ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

std::string Endpoint::get_bind_host() const {
  if (host != "::") return host;
  const Descriptor ipv6_socket{socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  return ipv6_socket.get() < 0 && errno == EAFNOSUPPORT ? "0.0.0.0" : host;
}

bool Endpoint::is_loopback() const {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "::1" || host == "localhost";
}

}  // namespace millrace::detail
