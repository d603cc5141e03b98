#pragma once

#include <optional>
#include <string>

namespace millrace::detail {

struct PeerRejection {
  /// A clause for an error message, such as "the peer runs as uid 1001, and this process as uid 1000".
  std::string reason;
  /// No process on this machine has the peer's socket open, as after a client's timeout.
  bool is_closed = false;
};

/// Authenticates the other end of the connected TCP socket `descriptor` by its owner, which the kernel
/// reports through sock_diag(7). Returns nothing if that is this process's effective user or root. Any other
/// owner is rejected, and so is one that can't be determined.
std::optional<PeerRejection> check_peer_user(int descriptor);

}  // namespace millrace::detail
