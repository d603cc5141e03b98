#include "millrace/cluster/peer_user.hpp"

#include <fmt/format.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <expected>
#include <fstream>
#include <system_error>

#include "millrace/proto/files.hpp"

namespace millrace::detail {
namespace {

union InetAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr generic;
};

struct SockDiagRequest {
  nlmsghdr header;
  inet_diag_req_v2 query;
};

/// The start of a response. The attributes that follow are not needed.
struct SockDiagResponse {
  nlmsghdr header;
  union {
    inet_diag_msg socket;
    nlmsgerr failure;
  };
};

void copy_inet_address(const InetAddress& source, __be32 (&address)[4], __be16& port) {
  if (source.generic.sa_family == AF_INET) {
    address[0] = source.v4.sin_addr.s_addr;
    port = source.v4.sin_port;
  } else {
    std::memcpy(address, &source.v6.sin6_addr, sizeof address);
    port = source.v6.sin6_port;
  }
}

/// Returns the description of the socket at the other end of `descriptor`, or an `errno` value.
std::expected<inet_diag_msg, int> query_peer_socket(int descriptor) {
  InetAddress local{};
  InetAddress peer{};
  socklen_t local_size = sizeof local;
  socklen_t peer_size = sizeof peer;
  if (getsockname(descriptor, &local.generic, &local_size) != 0 ||
      getpeername(descriptor, &peer.generic, &peer_size) != 0)
    return std::unexpected{errno};

  SockDiagRequest request{};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.query.sdiag_family = peer.generic.sa_family;
  request.query.sdiag_protocol = IPPROTO_TCP;
  request.query.idiag_states = ~0U;
  inet_diag_sockid& id = request.query.id;
  copy_inet_address(peer, id.idiag_src, id.idiag_sport);
  copy_inet_address(local, id.idiag_dst, id.idiag_dport);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  const Descriptor netlink{socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG)};
  if (netlink.get() < 0 || send(netlink.get(), &request, sizeof request, 0) < 0)
    return std::unexpected{errno};
  SockDiagResponse response{};
  if (recv(netlink.get(), &response, sizeof response, 0) < 0) return std::unexpected{errno};
  if (response.header.nlmsg_type == NLMSG_ERROR) return std::unexpected{-response.failure.error};
  if (response.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return std::unexpected{EPROTO};
  // A closed socket has no inode and may report uid 0. If no connection matches, the kernel returns a
  // listener on the peer's port. Neither identifies the peer.
  if (response.socket.idiag_inode == 0 || response.socket.idiag_state == TCP_LISTEN)
    return std::unexpected{ENOENT};
  return response.socket;
}

/// In a user namespace, the kernel reports all unmapped users as the overflow uid: see user_namespaces(7).
bool is_ambiguous_uid(uid_t uid) {
  uid_t overflow_uid = 65534;
  if (uid_t configured = 0; std::ifstream{"/proc/sys/kernel/overflowuid"} >> configured)
    overflow_uid = configured;
  if (uid != overflow_uid) return false;
  std::uint32_t inner_start = 0;
  std::uint32_t outer_start = 0;
  std::uint32_t mapped_count = 0;
  std::ifstream{"/proc/self/uid_map"} >> inner_start >> outer_start >> mapped_count;
  return mapped_count != UINT32_MAX;
}

}  // namespace

std::optional<PeerRejection> check_peer_user(int descriptor) {
  const auto peer = query_peer_socket(descriptor);
  if (!peer) {
    if (peer.error() == ENOENT || peer.error() == ENOTCONN)
      return PeerRejection{"sock_diag finds no open socket of the peer on this machine", true};
    return PeerRejection{fmt::format("sock_diag can't report the peer's uid: {}",
                                     std::generic_category().message(peer.error()))};
  }
  const uid_t uid = peer->idiag_uid;
  if (uid != geteuid() && uid != 0)
    return PeerRejection{fmt::format("the peer runs as uid {}, and this process as uid {}", uid, geteuid())};
  if (is_ambiguous_uid(uid))
    return PeerRejection{fmt::format("this user namespace reports every unmapped user as uid {}", uid)};
  return std::nullopt;
}

}  // namespace millrace::detail
