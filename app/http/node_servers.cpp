#include "millrace/app/http/node_servers.hpp"

#include <fmt/format.h>

#include "millrace/cluster/certificates.hpp"
#include "millrace/cluster/endpoint.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail::http {
namespace {

constexpr const char* node_metrics_path = "/metrics";
constexpr Limits node_server_limits{.body_bytes = 1 << 10, .connections = 256};

bool is_listener_enabled(const std::string& listen) { return !listen.empty() && listen != "off"; }

Options make_main_server_options(const Settings& settings) {
  const HttpSettings& http = settings.http;
  if (!http.metrics_token.empty() && http.metrics_token == http.token)
    throw SetupError{"http.metrics.token must differ from http.token, which also authorizes store queries"};
  return {.listen = http.listen,
          .token = http.token,
          .certificate_file = http.certificate_file,
          .key_file = http.key_file,
          .allowed_hosts = http.allowed_hosts,
          .limits = node_server_limits,
          .metrics_path = node_metrics_path,
          .metrics_token = http.metrics_token};
}

/// Beyond loopback, a server without a certificate of its own uses the node's.
void apply_default_certificate(const Settings& settings, Options& options) {
  if (settings.http.plaintext || !options.certificate_file.empty() || !options.key_file.empty() ||
      Endpoint::parse(options.listen).is_loopback())
    return;
  if (!settings.network.tls_dir.empty()) {
    const CertificateFiles files{settings.network.tls_dir};
    options.certificate_file = files.certificate;
    options.key_file = files.key;
  } else if (settings.diagnostics && !options.token.empty()) {
    settings.diagnostics(
        Severity::warning,
        fmt::format("HTTP on {} sends the token and store rows unencrypted: set --tls-dir or "
                    "--http-certificate, or --http-plaintext if a proxy terminates TLS",
                    options.listen));
  }
}

/// An error text may quote a record, and a client of the metrics path may not be authorized to read one.
Server::Handler hide_metrics_errors(Server::Handler handler) {
  return [handler = std::move(handler)](Request request, Respond respond) {
    if (request.path != node_metrics_path || request.method != "GET")
      return handler(std::move(request), std::move(respond));
    handler(std::move(request), [respond = std::move(respond)](Response response) {
      respond(response.status == 200
                  ? std::move(response)
                  : failure(response.status,
                            "the metrics are unavailable; see /api/v1/status and the node's log"));
    });
  };
}

}  // namespace

NodeServers::NodeServers(const Settings& settings, std::function<bool(std::string_view path)> is_public,
                         const Server::Handler& handler) {
  if (is_listener_enabled(settings.http.listen)) {
    Options options = make_main_server_options(settings);
    options.is_public = std::move(is_public);
    apply_default_certificate(settings, options);
    main_.emplace(std::move(options), hide_metrics_errors(handler));
  }
  if (is_listener_enabled(settings.http.probe_listen)) {
    probes_.emplace(
        Options{.listen = settings.http.probe_listen, .limits = node_server_limits, .access = Access::anyone},
        [handler](Request request, Respond respond) {
          if (request.path != "/health/live" && request.path != "/health/ready")
            return respond(failure(404, "this port serves only /health/live and /health/ready"));
          handler(std::move(request), std::move(respond));
        });
  }
}

}  // namespace millrace::detail::http
