#pragma once

#include <cstdint>
#include <string>

namespace millrace::detail {

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;

  /// From HOST or HOST:PORT, where an IPv6 host needs brackets if a port follows. Throws SetupError for
  /// anything else.
  static Endpoint parse(const std::string& text);

  [[nodiscard]] std::string text() const;
  /// Only a numeric address or "localhost" counts, since any other name may resolve elsewhere.
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }
  /// The host to listen on. "::" accepts both IPv4 and IPv6, so it becomes "0.0.0.0" on a kernel without
  /// IPv6.
  [[nodiscard]] std::string get_bind_host() const;
};

}  // namespace millrace::detail
