#pragma once

#include <optional>

#include "millrace/app/http/server.hpp"
#include "millrace/cluster/peer_user.hpp"

namespace millrace::detail::http {

/// Checks the user at the other end of the connection `descriptor`, if `options` restricts access by user.
std::optional<PeerRejection> check_connection_user(const Options& options, int descriptor);

/// Returns the error response for a request that is unauthorized or cross-site, and otherwise nothing.
/// `peer_rejection` is the result of `check_connection_user` for the request's connection.
std::optional<Response> check_request_access(const Options& options, const Request& request,
                                             const std::optional<PeerRejection>& peer_rejection);

}  // namespace millrace::detail::http
