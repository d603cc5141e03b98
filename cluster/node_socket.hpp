#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "millrace/cluster/certificates.hpp"
#include "millrace/cluster/endpoint.hpp"
#include "millrace/cluster/peer_user.hpp"

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL's name

namespace millrace::detail {

/// What each end of a connection sends first. The digit is the version of all that follows.
inline constexpr std::string_view callers_greeting = "millrace 1?";
inline constexpr std::string_view listeners_greeting = "millrace 1!";

/// One end of a connection between nodes, with TLS unless the context is null. It does not own the
/// descriptor. A thread that uses it has SIGPIPE blocked from then on.
class NodeSocket {
 public:
  enum class Side : std::uint8_t { caller, listener };

  NodeSocket(int descriptor, const TlsContext& tls, Side side);

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// How many bytes moved, which is 0 if none can for now. Empty if the connection has ended.
  std::optional<std::size_t> read(std::span<char> into);
  std::optional<std::size_t> write(std::string_view bytes);
  /// Whether bytes have left the kernel that `read` has yet to give.
  [[nodiscard]] bool has_unread() const;

 private:
  [[nodiscard]] std::optional<std::size_t> outcome_of(long result) const;

  int descriptor_;
  bool is_secure_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

struct Dialled {
  /// Set if a node answered the greeting. The caller must close its descriptor.
  std::optional<NodeSocket> socket{};
  /// Something listens there, or nothing does. If neither is set, there was no answer.
  bool accepted = false;
  bool refused = false;
  /// Set if the connection has no TLS and the listener's user was rejected.
  std::optional<PeerRejection> rejection{};
};

/// Returns the warning for a connection between nodes that `check_peer_user` rejected.
std::string describe_rejected_node(const PeerRejection& rejection);

/// Blocks, for `patience` at each step. CAF's own connect has no timeout, and does not tell a refusal from
/// silence.
Dialled dial_node(const Endpoint& endpoint, const TlsContext& tls, std::chrono::milliseconds patience);

}  // namespace millrace::detail
