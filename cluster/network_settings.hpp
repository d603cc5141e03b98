#pragma once

#include <string>

namespace millrace {

/// How a node meets the others of its application.
struct NetworkSettings {
  /// HOST:PORT, where port 0 is any free one. An address other than loopback needs `tls_dir`.
  std::string listen = "127.0.0.1:0";
  /// HOST or HOST:PORT, as other nodes reach this one. Empty means where it listens.
  std::string advertise{};
  /// A folder with ca.pem, node.pem and node.key, for mutual TLS.
  std::string tls_dir{};
};

}  // namespace millrace
