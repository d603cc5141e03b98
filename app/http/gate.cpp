#include "millrace/app/http/gate.hpp"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <strings.h>

#include <algorithm>

namespace millrace::detail::http {
namespace {

bool same_but_for_case(std::string_view one, std::string_view other) {
  return one.size() == other.size() && strncasecmp(one.data(), other.data(), one.size()) == 0;
}

std::string_view without_port(std::string_view host) {
  return host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
}

bool bears_token(const Request& request, std::string_view token) {
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view given = request.header("authorization").value_or("");
  return !token.empty() && given.size() == scheme.size() + token.size() &&
         same_but_for_case(given.substr(0, scheme.size()), scheme) &&
         CRYPTO_memcmp(given.substr(scheme.size()).data(), token.data(), token.size()) == 0;
}

// A site can point its own name at this machine, and its page is then of the same origin as ours.
bool is_our_name(const Options& options, std::string_view host) {
  const std::string name{without_port(host)};
  in_addr address{};
  return name.empty() || name.starts_with('[') || inet_pton(AF_INET, name.c_str(), &address) == 1 ||
         same_but_for_case(name, "localhost") ||
         std::ranges::any_of(options.allowed_hosts, [&](std::string_view allowed) {
           return same_but_for_case(name, without_port(allowed));
         });
}

bool is_from_another_site(const Request& request, std::string_view host) {
  if (const auto site = request.header("sec-fetch-site")) return site != "same-origin" && site != "none";
  const auto origin = request.header("origin");
  return origin && !origin->ends_with("://" + std::string{host});
}

Response make_unauthorized_response() {
  Response response = failure(401, "the token is missing or wrong; send it as 'Authorization: Bearer TOKEN'");
  response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace

std::optional<PeerRejection> check_connection_user(const Options& options, int descriptor) {
  if (!options.token.empty() || options.access != Access::process_user) return std::nullopt;
  return check_peer_user(descriptor);
}

std::optional<Response> check_request_access(const Options& options, const Request& request,
                                             const std::optional<PeerRejection>& peer_rejection) {
  if (options.is_public && options.is_public(request.path)) return std::nullopt;
  if (options.token.empty() && options.access == Access::anyone) return std::nullopt;
  const std::string_view host = request.header("host").value_or("");
  if (is_from_another_site(request, host)) return failure(403, "another site's page may not ask this");
  const bool is_metrics = !options.metrics_path.empty() && request.path == options.metrics_path;
  if (bears_token(request, options.token) || (is_metrics && bears_token(request, options.metrics_token)))
    return std::nullopt;
  if (!options.token.empty()) return make_unauthorized_response();
  if (!is_our_name(options, host)) {
    return failure(403, "this server does not answer to the name '" + std::string{without_port(host)} +
                            "'; add it with --http-allowed-host, or set a token");
  }
  if (!peer_rejection || (is_metrics && options.metrics_token.empty())) return std::nullopt;
  if (is_metrics) return make_unauthorized_response();
  return failure(403, "access denied: " + peer_rejection->reason +
                          "; connect as the server's user, or start the server with --http-token-file");
}

}  // namespace millrace::detail::http
